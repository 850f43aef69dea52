#!/usr/bin/env bash
# Starts a named agent on the isolated server, so that it can be resumed. See docs/sessions.md.
set -uo pipefail

self=${BASH_SOURCE[0]}
while [ -L "$self" ]; do
  link=$(readlink "$self")
  case $link in /*) self=$link ;; *) self=$(dirname "$self")/$link ;; esac
done
# shellcheck source=lib.sh
. "$(dirname "$self")/lib.sh" || exit

help() {
  cat <<'HELP'
Start a named agent on the isolated server (DROVER_SESSION, default fleet), which is started first if need be

Usage
  create_session.sh NAME [FLAGS of agent-spawn] [-- ARGUMENTS of the agent]

Examples
  Start Claude Code in this folder, with a flag that every resume keeps:
    create_session.sh api --backend claude -- --permission-mode acceptEdits
  Start an agent and hand it a mission:
    create_session.sh api | pm-dispatch - --file mission.md | pm-await -
HELP
}

case ${1:-} in
  -h | --help) help; exit ;;
  '' | -*) drover_usage "Give the agent's name first"; exit ;;
esac
name=$1
shift

form=json
[ -t 1 ] && form=text
dry_run='' is_value=''
for word in "$@"; do
  if [ -n "$is_value" ]; then
    is_value=
    continue
  fi
  case $word in
    # These take free text, which may look like a flag.
    --cwd | --label | --env | --hook | --setup) is_value=yes ;;
    --) break ;;
    -h | --help) help; exit ;;
    --dry-run) dry_run=--dry-run ;;
    --json) form=json ;;
    --print | --print=*) form=text ;;
    --socket | --socket=* | --herdr-session | --herdr-session=*)
      drover_usage "${word%%=*} cannot be given: DROVER_SESSION names the server"
      exit
      ;;
  esac
done

session=$(drover_session) && drover_needs agent-spawn || exit
drover_guard "$form" "$name" --dry-run || exit
if [ -z "$dry_run" ]; then drover_bootstrap || exit; fi

# The hook is a line for a shell, so the path is quoted.
if guard=$(drover_tool restart-guard); then
  set -- --hook "'$(printf '%s\n' "$guard" | sed "s/'/'\\\\''/g")' hook" "$@"
fi
drover_run agent-spawn --name "$name" --herdr-session "$session" "$@" || exit

# An earlier agent of this name may have left a shell.
if [ -z "$dry_run" ] && drover_has restore-cleanup; then drover_cleanup "$name"; fi
exit 0
