#!/usr/bin/env bash
# Brings recorded agents back with the flags that they had, and closes the shells that they left. See docs/sessions.md.
set -uo pipefail

self=${BASH_SOURCE[0]}
while [ -L "$self" ]; do
  link=$(readlink "$self")
  case $link in /*) self=$link ;; *) self=$(dirname "$self")/$link ;; esac
done
# shellcheck source=lib.sh
. "$(dirname "$self")/lib.sh" || exit

AT_ONCE=4

help() {
  cat <<'HELP'
Resume recorded agents with their flags, and close the empty shells that they left

Usage
  resume_session.sh (NAME... | --all) [--continue | --dry-run] [--json | --print FIELD]

Flags
  --all          Every agent recorded on the isolated server (DROVER_SESSION, default fleet)
  --continue     Then point each agent at its unfinished mission again
  --dry-run      Give the verdicts, and change nothing
  --json         Print JSON Lines, on a terminal too
  --print FIELD  Print only this field of each record

To list the recorded agents, run agent-spawn --list. To drop one, run agent-spawn --forget NAME.

Examples
  After a crash, bring everything back and carry on:
    resume_session.sh --all --continue
  Bring one agent back, idle:
    resume_session.sh api
HELP
}

misuse() {
  drover_usage "$@"
  exit
}

# bash 3.2 takes an empty array for an unset one, hence ${list[@]+"${list[@]}"} below.
names=() output=() all='' carry_on='' dry_run=''
while [ $# -gt 0 ]; do
  case $1 in
    -h | --help) help; exit ;;
    --all) all=yes ;;
    --continue) carry_on=yes ;;
    --dry-run) dry_run=--dry-run ;;
    --json | --print | --print=?*)
      [ ${#output[@]} -eq 0 ] || misuse "Give one of --json and --print, once"
      output=("$1")
      if [ "$1" = --print ]; then
        [ -n "${2:-}" ] || misuse "--print needs a value"
        output+=("$2")
        shift
      fi
      ;;
    -*) misuse "Unknown flag $1" ;;
    '') misuse "A name is empty" ;;
    *) names+=("$1") ;;
  esac
  shift
done
if [ -n "$all" ] && [ ${#names[@]} -gt 0 ]; then misuse "Give names or --all, not both"; fi
if [ -z "$all" ] && [ ${#names[@]} -eq 0 ]; then misuse "Name the agents to resume, or give --all"; fi
if [ -n "$carry_on" ] && [ -n "$dry_run" ]; then
  misuse "--continue and --dry-run cannot be given together: only a live agent can be asked to continue"
fi

# With --continue the records go to pm-dispatch, which then does the printing.
if [ -n "$carry_on" ] || [ "${output[0]:-}" = --json ] || { [ ${#output[@]} -eq 0 ] && [ ! -t 1 ]; }; then
  form=json spawn_output=(--json)
else
  form=text spawn_output=(${output[@]+"${output[@]}"})
fi

resume_one() {
  drover_guard "$form" "$1" ${dry_run:+"$dry_run"} || return
  local status=0
  drover_run agent-spawn --resume "$1" ${dry_run:+"$dry_run"} ${spawn_output[@]+"${spawn_output[@]}"} || status=$?
  # An agent at a wall (4) has its pane. After any other failure the old shell stays, and holds the agent's place.
  case $status in 0 | 4) drover_cleanup "$1" ${dry_run:+"$dry_run"} ;; esac
  return "$status"
}

# Prints the records in the order of the names, or on a terminal as they come. Gives the first status that is not 0.
resume_each() {
  local pids=() started=0 ended=0 first=0 status
  while [ "$ended" -lt ${#names[@]} ]; do
    if [ "$started" -lt ${#names[@]} ] && [ $((started - ended)) -lt "$AT_ONCE" ]; then
      if [ -t 1 ]; then
        resume_one "${names[started]}" &
      else
        resume_one "${names[started]}" >"$scratch/$started" &
      fi
      pids+=("$!")
      started=$((started + 1))
    else
      wait "${pids[ended]}"
      status=$?
      [ "$first" -ne 0 ] || first=$status
      [ -t 1 ] || cat "$scratch/$ended"
      ended=$((ended + 1))
    fi
  done
  return "$first"
}

session=$(drover_session) && drover_needs agent-spawn || exit
if [ -n "$carry_on" ]; then drover_needs pm-dispatch || exit; fi
if [ -z "$dry_run" ]; then drover_bootstrap || exit; fi

listed=0
if [ -n "$all" ]; then
  recorded=$(drover_run agent-spawn --list --herdr-session "$session" --print name) || listed=$?
  while IFS= read -r name; do [ -z "$name" ] || names+=("$name"); done <<<"$recorded"
  [ ${#names[@]} -gt 0 ] || exit "$listed"
fi

scratch=$(mktemp -d "${TMPDIR:-/tmp}/resume_session.XXXXXX") || exit
trap 'rm -rf "$scratch"' EXIT

if [ -z "$carry_on" ]; then
  resume_each || exit
else
  # Every agent is back before any is prompted, because a mission may be what brought the server down.
  resume_each >"$scratch/records"
  resumed=$?
  drover_run pm-dispatch - --continue ${output[@]+"${output[@]}"} <"$scratch/records" || exit
  [ "$resumed" -eq 0 ] || exit "$resumed"
fi
exit "$listed"
