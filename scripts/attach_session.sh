#!/usr/bin/env bash
# Attaches to the isolated server. A bare `herdr` would start one with restore on. See docs/sessions.md.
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
Start the isolated server (DROVER_SESSION, default fleet) if need be, resume its agents, and attach to it

Usage
  attach_session.sh [--continue]

Flags
  --continue  Also point each agent at its unfinished mission again

Examples
  Look at the fleet, whether or not it has crashed:
    attach_session.sh
HELP
}

for word in "$@"; do
  case $word in
    -h | --help) help; exit ;;
    --continue) ;;
    *) drover_usage "Unexpected argument $word"; exit ;;
  esac
done

session=$(drover_session) && herdr=$(drover_herdr_program) && drover_bootstrap || exit
drover_run resume_session.sh --all "$@" || drover_warn "Not every agent is back. Attaching all the same"

# Should the server have died since, herdr starts one itself, with this config and this environment.
if config=$(drover_config); then export HERDR_CONFIG_PATH=$config; fi
nested=${HERDR_ENV:-}
_drover_aim
_drover_forget_surroundings
# herdr refuses to open inside one of its own panes, and knows them by this.
if [ -n "$nested" ]; then export HERDR_ENV=$nested; fi
exec "$herdr" --session "$session"
