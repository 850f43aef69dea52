#!/usr/bin/env bash
# Installs serve_session.sh as a service of the user's systemd or launchd. See docs/service.md.
# shellcheck disable=SC2317 # the systemd_* and launchd_* functions are called as "${manager}_…"
set -uo pipefail

self=${BASH_SOURCE[0]}
while [ -L "$self" ]; do
  link=$(readlink "$self")
  case $link in /*) self=$link ;; *) self=$(dirname "$self")/$link ;; esac
done
# shellcheck source=lib.sh
. "$(dirname "$self")/lib.sh" || exit

SIGNATURE="Written by Drover's service.sh"

help() {
  cat <<'HELP'
Run the isolated server (DROVER_SESSION, default fleet) and its agents as a service

Usage
  service.sh install [--timeout DURATION] [--dry-run]
  service.sh uninstall [--dry-run]
  service.sh status

Flags
  --systemd, --launchd  The manager (default: launchd on macOS, else systemd)
  --timeout DURATION    How long to wait for the job, in s or m (default: 90s)
  --dry-run             Print the unit file, or what would be removed, and change nothing

Examples
  Keep the fleet running across crashes and reboots:
    service.sh install
  Read the plist that a Mac would get:
    service.sh install --launchd --dry-run
HELP
}

misuse() {
  drover_usage "$@"
  exit
}

given=
once() {
  case $given in *" $1"*) misuse "$1 is given twice" ;; esac
  given="$given $1"
}

die() {
  drover_error "$2"
  exit "$1"
}

say() { printf '%s\n' "$*"; }

# What the job is given

absolute() { case $1 in /*) say "$1" ;; *) say "$PWD/$1" ;; esac }

# A manager's own PATH has neither herdr nor the agents. Relative entries would mean another folder there.
job_path() {
  local IFS=: entry path=
  set -f
  for entry in $PATH /usr/bin /bin; do
    case $entry in /*) case :$path: in *:"$entry":*) ;; *) path=${path:+$path:}$entry ;; esac ;; esac
  done
  set +f
  say "$path"
}

# Fills `variables` with NAME=VALUE. Only settings are copied, never a key or a token.
collect_variables() {
  local name word
  variables=("PATH=$(job_path)" "DROVER_SESSION=$session" "REAL_HERDR=$herdr")
  for name in XDG_CONFIG_HOME XDG_STATE_HOME CLAUDE_CONFIG_DIR CODEX_HOME SHELL LANG LC_ALL ${!DROVER_GUARD_*}; do
    if [ -n "${!name:-}" ]; then variables+=("$name=${!name}"); fi
  done
  if [ -n "${HERDR_CONFIG_PATH:-}" ]; then variables+=("HERDR_CONFIG_PATH=$(absolute "$HERDR_CONFIG_PATH")"); fi
  for word in "${variables[@]}" "launcher's path=$launcher" "HOME=$HOME"; do
    case $word in *[[:cntrl:]]*) die 2 "The ${word%%=*} value holds a control character, which no unit file can carry" ;; esac
  done
}

# systemd

systemctl() { _drover_bounded 120 "$(type -P systemctl)" --user "$@"; }

systemd_names() {
  job=drover-$session.service
  file=${XDG_CONFIG_HOME:-$HOME/.config}/systemd/user/$job
  job_flag=--unit
  logs="journalctl --user -u $job"
  program=systemctl
}

unit_word() { printf '"%s"' "$(say "$1" | LC_ALL=C sed 's/[\\"]/\\&/g; s/%/%%/g')"; }

# The launcher is an argument, since systemd has other rules for a program's own path. KillMode=process is what lets
# the server outlive a launcher.
systemd_text() {
  local variable
  cat <<UNIT
# $SIGNATURE
[Unit]
Description=Drover: the herdr session $session and its agents
StartLimitIntervalSec=0

[Service]
ExecStart=/usr/bin/env bash $(unit_word "$launcher" | LC_ALL=C sed 's/\$/$$/g')
$(for variable in "${variables[@]}"; do say "Environment=$(unit_word "$variable")"; done)
Restart=always
RestartSec=2
RestartPreventExitStatus=75
KillMode=process

[Install]
WantedBy=default.target
UNIT
}

systemd_start() { systemctl daemon-reload && systemctl start "$job"; }

# Last of all, so that a failed install leaves an unregistered file, which can be removed.
systemd_register() { systemctl --quiet enable "$job"; }

systemd_stop() {
  systemctl stop "$job" || [ "$(job_field reason)" = unknown_job ] || return
  [ ! -e "$file" ] || systemctl --quiet disable "$job"
}

systemd_forget() {
  systemctl daemon-reload
  systemctl reset-failed "$job" 2>/dev/null || :
}

# launchd

launchctl() { _drover_bounded 60 "$(type -P launchctl)" "$@"; }

launchd_names() {
  job=dev.drover.$session
  file=$HOME/Library/LaunchAgents/$job.plist
  job_flag=--label
  log=$HOME/Library/Logs/$job.log
  logs="tail ~/Library/Logs/$job.log"
  program=launchctl
}

plist_string() { say "<string>$(say "$1" | LC_ALL=C sed 's/&/\&amp;/g; s/</\&lt;/g; s/>/\&gt;/g')</string>"; }

launchd_text() {
  local variable
  cat <<PLIST
<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- $SIGNATURE -->
<plist version="1.0">
<dict>
  <key>Label</key><string>$job</string>
  <key>ProgramArguments</key>
  <array>
    $(plist_string "$launcher")
    <string>--launchd</string>
  </array>
  <key>EnvironmentVariables</key>
  <dict>
$(for variable in "${variables[@]}"; do say "    <key>${variable%%=*}</key>$(plist_string "${variable#*=}")"; done)
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
  <key>StandardOutPath</key>$(plist_string "$log")
  <key>StandardErrorPath</key>$(plist_string "$log")
</dict>
</plist>
PLIST
}

launchd_start() {
  mkdir -p "${log%/*}" || return
  if [ "$(job_field reason)" = unknown_job ]; then
    launchctl bootstrap "gui/$UID" "$file"
  else
    launchctl kickstart "gui/$UID/$job"
  fi
}

launchd_register() { :; }

# bootout returns before the job has ended.
launchd_stop() {
  launchctl bootout "gui/$UID/$job" 2>/dev/null
  within_timeout is_unknown
}

launchd_forget() { :; }

# The verbs

job_field() { drover_run retire-run identify "$job_flag" "$job" --print "$1" 2>/dev/null; }

is_unknown() { [ "$(job_field reason)" = unknown_job ]; }

within_timeout() {
  local deadline=$((SECONDS + timeout))
  until "$@"; do
    [ -z "$interrupted" ] && [ "$SECONDS" -le "$deadline" ] || return 1
    sleep 0.25
  done
}

# Sets `state` to running, not_running or unknown_job, and ends the script if the manager cannot say.
look() {
  type -P "$program" >/dev/null || die 1 "There is no $program here, so $manager cannot run the service"
  case $(drover_run retire-run identify "$job_flag" "$job" --json) in
    '{"ok":true,'*) state=running ;;
    *'"reason":"not_running"'*) state=not_running ;;
    *'"reason":"unknown_job"'*) state=unknown_job ;;
    *) die 8 "Cannot ask $manager about $job: $(job_field message)" ;;
  esac
}

digest() {
  if type -P sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Makes the file, whole, unless another install has just made it.
write_file() {
  local scratch status=0
  mkdir -p "${file%/*}" && scratch=$(mktemp "${file%/*}/.drover.XXXXXX") || return
  say "$text" >"$scratch" && chmod 644 "$scratch" && ln "$scratch" "$file" || status=$?
  rm -f "$scratch"
  return "$status"
}

# Notes the run that this install began. No other is ever signalled.
note_run() {
  local found
  found=$(drover_run retire-run identify "$job_flag" "$job" --json) || return
  run=$found
  pid=$(say "$run" | sed 's/.*"pid":\([0-9]*\).*/\1/')
}

is_serving() { [ "$(cat "$ready" 2>/dev/null)" = "$pid" ]; }

is_settled() { is_serving || [ "$(job_field pid)" != "$pid" ]; }

undo() {
  if [ -n "$interrupted" ]; then drover_error Interrupted; else drover_error "$1. To see the job's output: $logs"; fi
  local clean=yes
  if [ -n "$run" ]; then
    say "$run" | drover_run retire-run - --signal "$undo_signal" --timeout 90s --print message >&2 || clean=
  fi
  if [ -n "$wrote" ]; then
    if drover_run retire-run --remove-unit "$file" --sha256 "$(say "$text" | digest)" --print message >&2; then
      "${manager}_forget"
    else
      clean=
    fi
  fi
  [ -n "$clean" ] || die 1 "The install is not wholly undone. To remove the rest by name: $uninstall"
  die 1 "The install is undone"
}

do_install() {
  drover_needs serve_session.sh && drover_needs resume_session.sh && herdr=$(drover_herdr_program) || exit
  launcher=$(drover_tool serve_session.sh)
  collect_variables
  text=$("${manager}_text")
  if [ -n "$dry_run" ]; then say "$text"; return; fi

  look
  trap 'interrupted=yes' INT TERM HUP
  run='' pid='' wrote='' ready=$(_drover_state "servers/$session.launcher")
  if [ -e "$file" ] || [ -L "$file" ]; then
    [ "$(cat "$file")" = "$text" ] || die 3 "$file exists, and differs from what would be written. Uninstall first, which leaves the agents up: $uninstall"
  elif [ "$state" != unknown_job ]; then
    die 3 "$manager already has a job $job, which $file does not define. It is left as it is"
  else
    write_file || die 1 "Cannot write $file"
    wrote=yes
  fi

  if [ "$state" != running ]; then
    # A session that was up before this install is not ours to stop.
    drover_server_up
    if [ $? -eq 1 ]; then undo_signal=USR1; else undo_signal=USR2; fi
    rm -f "$ready"
    "${manager}_start" || undo "$manager would not start $job"
    within_timeout note_run || undo "$job has no run"
    within_timeout is_settled
    is_serving || undo "$job did not bring the server of $session up"
  fi
  "${manager}_register" || undo "$manager would not enable $job"
  say "$job is installed and running ($file)"
}

do_uninstall() {
  look
  if [ -e "$file" ]; then
    grep -qF "$SIGNATURE" "$file" || die 3 "$file was not written by service.sh. It is left as it is"
  elif [ "$state" = unknown_job ]; then
    say "$job is not installed"
    return
  else
    die 3 "$manager has a job $job, which $file does not define. It is left as it is"
  fi
  if [ -n "$dry_run" ]; then say "Would stop $job, and remove $file"; return; fi
  "${manager}_stop" || die 1 "$job did not stop, so $file is kept"
  rm -f "$file" || exit
  "${manager}_forget"
  say "$job is uninstalled"
  if drover_server_up; then say "Its agents still run. To end them: herdr session stop $session"; fi
}

do_status() {
  look
  case $state in
    running) say "$job is running, as pid $(job_field pid)" ;;
    not_running) say "$job is installed, and not running ($(job_field state))" ;;
    *) if [ -e "$file" ]; then say "$job is not loaded, though $file exists"; else say "$job is not installed"; fi ;;
  esac
  drover_server_up
  local server=$?
  case $server in
    0) say "The server of $session is up" ;;
    1) say "The server of $session is down" ;;
    *) say "The server of $session does not answer" ;;
  esac
  if drover_has restart-guard; then drover_run restart-guard status --print message | grep -v ' has 0 of '; fi
  [ "$state" = running ] || return 6
  return "$server"
}

verb='' manager='' dry_run='' timeout=90s interrupted=''
while [ $# -gt 0 ]; do
  case $1 in
    -h | --help) help; exit ;;
    install | uninstall | status) [ -z "$verb" ] || misuse "Give one verb"; verb=$1 ;;
    --systemd | --launchd) [ -z "$manager" ] || misuse "Give one of --systemd and --launchd"; manager=${1#--} ;;
    --dry-run) once "$1"; dry_run=yes ;;
    --timeout=*) once --timeout; timeout=${1#*=} ;;
    --timeout) once "$1"; timeout=${2:-}; [ $# -lt 2 ] || shift ;;
    *) misuse "Unknown argument $1" ;;
  esac
  shift
done
[ -n "$verb" ] || misuse "Give a verb first: install, uninstall or status"
[[ $timeout =~ ^[1-9][0-9]{0,4}[sm]$ ]] || misuse "--timeout takes a duration such as 30s or 2m, not \"$timeout\""
case $timeout in *m) timeout=$((${timeout%m} * 60)) ;; *) timeout=${timeout%s} ;; esac
if [ -z "$manager" ]; then
  if [ "$(uname -s)" = Darwin ]; then manager=launchd; else manager=systemd; fi
fi

session=$(drover_session) && drover_needs retire-run || exit
"${manager}_names"
# The variable may have been set for this call alone, and without it the command would take another service.
uninstall="${DROVER_SESSION:+DROVER_SESSION=$session }service.sh uninstall --$manager"
"do_$verb"
