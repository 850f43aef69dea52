#!/usr/bin/env bash
# The job that a service manager runs: it keeps the isolated server up, and its agents resumed. See docs/service.md.
set -uo pipefail

# Set first, because an unhandled USR1 would end the job in a way that the manager restarts.
order=
trap 'order=retire' USR1
trap 'order=leave' USR2
trap 'order=${order:-TERM}' TERM
trap 'order=${order:-INT}' INT
trap 'order=${order:-HUP}' HUP

self=${BASH_SOURCE[0]}
while [ -L "$self" ]; do
  link=$(readlink "$self")
  case $link in /*) self=$link ;; *) self=$(dirname "$self")/$link ;; esac
done
# shellcheck source=lib.sh
. "$(dirname "$self")/lib.sh" || exit

RETIRED=75
# A server that lasts this many seconds ends the back-off, which also grows no longer than this.
STEADY=30

help() {
  cat <<'HELP'
Keep the isolated server (DROVER_SESSION, default fleet) up, and resume its agents whenever it starts

Usage
  serve_session.sh [--launchd] [--retry-code N]

Flags
  --launchd       Exit 0 in place of 75, which is how launchd is told not to restart a job
  --retry-code N  The exit status when the session would not stop (default: 74)

Signals
  USR1            Retire: stop the session, and exit 75
  USR2            Exit 75, and leave the session running
  TERM, INT, HUP  End, and leave the session running

Examples
  Install it as a service:
    service.sh install
  Retire the service's current run:
    retire-run identify --unit drover-fleet.service | retire-run - --signal USR1
HELP
}

misuse() {
  drover_usage "$@"
  exit
}

say() { printf '%s\n' "$*" >&2; }

given=
once() {
  case $given in *" $1"*) misuse "$1 is given twice" ;; esac
  given="$given $1"
}

retired=$RETIRED retry=74
while [ $# -gt 0 ]; do
  case $1 in
    -h | --help) help; exit ;;
    --launchd) once "$1"; retired=0 ;;
    --retry-code=*) once --retry-code; retry=${1#*=} ;;
    --retry-code) once "$1"; retry=${2:-}; [ $# -lt 2 ] || shift ;;
    *) misuse "Unknown argument $1" ;;
  esac
  shift
done
case $retry in
  [1-9] | [1-9][0-9] | [12][0-9][0-9]) [ "$retry" -le 255 ] && [ "$retry" -ne "$RETIRED" ] ;;
  *) false ;;
esac || misuse "--retry-code takes a number from 1 to 255 other than $RETIRED, not \"$retry\""

session=$(drover_session) && drover_herdr_program >/dev/null || exit
drover_needs resume_session.sh && drover_needs restore-cleanup || exit
ready=$(_drover_state "servers/$session.launcher")

# bash runs a trap only between commands, so every long wait here is made of short ones.
pause() {
  local end=$((SECONDS + $1))
  while [ -z "$order" ] && [ "$SECONDS" -lt "$end" ]; do sleep 0.2; done
}

# In a process group of its own, so that retiring can end all of it.
resuming=
resume() {
  set -m
  "$(drover_tool resume_session.sh)" --all --continue </dev/null &
  resuming=$!
  set +m
  wait "$resuming" || [ -n "$order" ] || say "Not every agent was resumed and continued: see the records above"
  [ -n "$order" ] || resuming=
}

# Returns once PID is no longer the server. Asking the socket also catches a zombie or a reused pid, but costs more.
watch() {
  local ticks=0
  while [ -z "$order" ] && kill -0 "$1" 2>/dev/null; do
    sleep 0.25
    ticks=$((ticks + 1))
    if [ $((ticks % 20)) -eq 0 ] && [ "$(drover_server_pid)" != "$1" ]; then return; fi
  done
}

served='' delay=0
while [ -z "$order" ]; do
  began=$SECONDS
  if drover_bootstrap && server=$(drover_server_pid) && [ -z "$order" ]; then
    # service.sh install waits for this.
    (umask 077 && echo $$ >"$ready")
    if [ "$server" != "$served" ]; then
      served=$server
      say "Serving $session, whose server is pid $server"
      resume
    fi
    watch "$server"
  fi
  [ -z "$order" ] || break
  [ $((SECONDS - began)) -lt "$STEADY" ] || delay=0
  say "The server of $session is down. The next start is in ${delay}s"
  pause "$delay"
  delay=$((delay * 2 + 1 > STEADY ? STEADY : delay * 2 + 1))
done

case $order in
  retire)
    if [ -n "$resuming" ]; then kill -TERM -- "-$resuming" 2>/dev/null; fi
    if ! drover_stop; then
      say "Exiting with $retry, so that the next launcher adopts $session"
      exit "$retry"
    fi
    say "Retired: $session is stopped"
    exit "$retired"
    ;;
  leave)
    say "Retired: $session is left running"
    exit "$retired"
    ;;
  *)
    say "Ending on $order: $session is left running"
    # Dying of the signal, unlike exit 143, is what systemd counts as a clean stop.
    trap - "$order"
    kill -s "$order" $$
    exit 1
    ;;
esac
