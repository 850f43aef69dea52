# shellcheck shell=bash
# The headless bootstrap of one isolated herdr server, shared by Drover's scripts. See docs/sessions.md.
# Sourcing it only defines functions and _drover_* variables. The functions return and never exit, leave the caller's
# environment alone, and talk on stderr. Those written with ( ) run in a subshell for that reason.

drover_error() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
drover_warn() { printf 'warning: %s\n' "$*" >&2; }

# The folder that holds this file, links not followed.
_drover_folder_of() (
  case $1 in
    */*) CDPATH='' cd -P -- "${1%/*}/" && pwd ;;
    *) pwd ;;
  esac
)

# The folder that really holds this file, links followed.
_drover_real_folder_of() {
  local file=$1 link
  while [ -L "$file" ]; do
    link=$(readlink -- "$file")
    case $link in
      /*) file=$link ;;
      *) file=$(_drover_folder_of "$file")/$link ;;
    esac
  done
  _drover_folder_of "$file"
}

_drover_folders=("$(_drover_real_folder_of "${BASH_SOURCE[0]}")" "$(_drover_folder_of "${BASH_SOURCE[0]}")")
if [ -n "${BASH_SOURCE[1]:-}" ]; then _drover_folders+=("$(_drover_folder_of "${BASH_SOURCE[1]}")"); fi

# The absolute path of a program, given by its path or by its name on PATH. Aliases and functions do not count.
_drover_program() {
  local found
  found=$(type -P -- "$1") || return 1
  case $found in
    /*) printf '%s\n' "$found" ;;
    *) printf '%s\n' "$PWD/$found" ;;
  esac
}

# Prints the path of one of Drover's binaries or scripts: beside this file or the script that loaded it, else on PATH.
drover_tool() {
  local folder
  for folder in "${_drover_folders[@]}"; do
    if [ -f "$folder/$1" ] && [ -x "$folder/$1" ]; then
      printf '%s\n' "$folder/$1"
      return 0
    fi
  done
  _drover_program "$1"
}

drover_has() { drover_tool "$1" >/dev/null; }

drover_needs() {
  drover_has "$1" && return 0
  drover_error "$1 is not installed: it is neither in ${_drover_folders[0]} nor on PATH"
  return 127
}

drover_herdr_program() {
  _drover_program "${REAL_HERDR:-herdr}" && return 0
  drover_error "Cannot find ${REAL_HERDR:-herdr}. Install herdr on PATH, or name the program in REAL_HERDR"
  return 127
}

# Prints the name of the session that every other function acts on.
drover_session() {
  local name=${DROVER_SESSION:-fleet}
  case $name in
    default) drover_error "DROVER_SESSION cannot be default: that session is your own, and the fleet needs another" ;;
    . | .. | -* | *[!A-Za-z0-9._-]*) drover_error "DROVER_SESSION is \"$name\": use only letters, digits and ._-" ;;
    *)
      if [ ${#name} -le 64 ]; then
        printf '%s\n' "$name"
        return 0
      fi
      drover_error "DROVER_SESSION is longer than 64 characters"
      ;;
  esac
  return 2
}

_drover_state() {
  case ${XDG_STATE_HOME:-} in
    /*) printf '%s\n' "$XDG_STATE_HOME/herdr-pm/.drover/$1" ;;
    *) printf '%s\n' "$HOME/.local/state/herdr-pm/.drover/$1" ;;
  esac
}

# Drops what a surrounding pane hands down, since an inherited socket path beats the session's name. For subshells.
_drover_aim() {
  DROVER_SESSION=$(drover_session) || return
  unset HERDR_SOCKET_PATH HERDR_CLIENT_SOCKET_PATH HERDR_WORKSPACE_ID HERDR_TAB_ID HERDR_PANE_ID
  export DROVER_SESSION HERDR_SESSION=$DROVER_SESSION
}

# Every pane gets the server's whole environment, so the server must not seem to run in a pane or under an agent.
# A Claude Code that inherits CLAUDE_CODE_CHILD_SESSION saves no transcript, and so cannot be resumed. For subshells.
_drover_forget_surroundings() {
  unset HERDR_ENV HERDR_BIN_PATH HERDR_AGENT HERDR_STARTUP_CWD HERDR_PANE_RUNTIME_ID
  unset DROVER_AGENT_NAME CLAUDECODE CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_SESSION_ID CLAUDE_CODE_ENTRYPOINT
  unset CLAUDE_CODE_SSE_PORT CLAUDE_PROJECT_DIR CODEX_THREAD_ID CODEX_SANDBOX CODEX_SANDBOX_NETWORK_DISABLED
  local name
  for name in "${!HERDR_PLUGIN_@}" "${!HERDR_ACTIVE_@}"; do unset "$name"; done
}

# macOS has no timeout, flock or setsid. It has perl, which can do all three.
_drover_bounded() {
  if _drover_program timeout >/dev/null; then
    command timeout "$@"
  elif _drover_program perl >/dev/null; then
    perl -e 'alarm shift; exec { $ARGV[0] } @ARGV' -- "$@"
  else
    shift
    "$@"
  fi
}

# Locks the file that is open as descriptor 9. The kernel frees it when its holders end, however they end.
_drover_lock() {
  if _drover_program flock >/dev/null; then
    _drover_bounded 120 flock 9
  elif _drover_program perl >/dev/null; then
    perl -e 'alarm 120; open(my $file, ">&=", 9) or exit 1; flock($file, 2) or exit 1'
  else
    drover_warn "Neither flock nor perl is installed, so two bootstraps at once could start two servers"
  fi
}

# Becomes the program, under the same pid, in a session of its own.
_drover_exec_detached() {
  if _drover_program setsid >/dev/null; then
    exec setsid "$@"
  elif _drover_program perl >/dev/null; then
    exec perl -MPOSIX -e 'setsid; $SIG{$_} = "DEFAULT" for qw(HUP INT QUIT); exec { $ARGV[0] } @ARGV' -- "$@"
  fi
  exec nohup "$@"
}

# Runs one of Drover's binaries, aimed at the session.
drover_run() (
  drover_needs "$1" && _drover_aim || exit
  program=$(drover_tool "$1")
  shift
  exec "$program" "$@"
)

_drover_herdr_within() (
  program=$(drover_herdr_program) && _drover_aim || exit
  seconds=$1
  shift
  _drover_bounded "$seconds" "$program" --session "$DROVER_SESSION" "$@" </dev/null
)

# Runs a herdr command, aimed at the session, for 30 s at most.
drover_herdr() { _drover_herdr_within 30 "$@"; }

# 0 if the server answers, 1 if it is down, 8 if that cannot be told: it is silent, or a sandbox denies its socket.
# herdr answers a mere ping before it is ready, so this asks for the workspaces.
drover_server_up() {
  local said
  said=$(_drover_herdr_within 10 workspace list 2>&1) && return 0
  case $?:$said in
    # After an update, herdr's command line refuses the older server, which Drover's binaries can still use.
    *:*protocol_mismatch*) return 0 ;;
    124:* | 142:* | 143:* | *:*[Pp]ermission*[Dd]enied* | *:*"not permitted"*) return 8 ;;
    *) return 1 ;;
  esac
}

# Whether the live server is the very process that a bootstrap started.
drover_server_is_ours() { drover_run restore-cleanup server >/dev/null 2>&1; }

_drover_server_field() {
  local value
  value=$(drover_run restore-cleanup server --print "$1" 2>/dev/null) || :
  [ -n "$value" ] && printf '%s\n' "$value"
}

# Prints the pid of the live server, whoever started it.
drover_server_pid() { _drover_server_field pid; }

# Regenerates the server's config and prints its path. A running server goes on reading the file that it started with,
# and that file leads back to its source.
drover_config() {
  local program running
  program=$(drover_herdr_program) || return
  if running=$(_drover_server_field config); then set -- --source "$running"; else set --; fi
  drover_run herdr-config-gen --herdr "$program" --fallback-dir "$(_drover_state config)" "$@"
}

_drover_adopt() {
  if drover_has restore-cleanup && ! drover_server_is_ours; then
    drover_warn "The server of $DROVER_SESSION is not the one that Drover started, so it may have restored agents" \
      "without their flags, and no pane will be cleaned up. To replace it, which ends its agents:" \
      "herdr session stop $DROVER_SESSION && DROVER_SESSION=$DROVER_SESSION resume_session.sh --all"
  fi
}

_drover_record() {
  drover_has restore-cleanup || return 0
  drover_run restore-cleanup record --pid "$1" ${2:+--config "$2"} --print pid >/dev/null
}

# Waits until the server answers, or the process PID that was to become it has ended.
_drover_await_server() {
  local deadline=$((SECONDS + 60))
  until drover_server_up; do
    # It also ends when a server that an attach started won the socket.
    kill -0 "$1" 2>/dev/null || { drover_server_up; return; }
    [ "$SECONDS" -lt "$deadline" ] || return 1
    sleep 0.05
  done
}

# Starts the server, with its output in the file LOG. For drover_bootstrap's subshell.
_drover_start() {
  local log=$1 program config pid
  program=$(drover_herdr_program) || return
  if config=$(drover_config); then
    export HERDR_CONFIG_PATH=$config
  else
    drover_warn "No config could be written. The server starts anyway, and may restore agents without their flags"
    config=
    case ${HERDR_CONFIG_PATH:-/} in /*) ;; *) HERDR_CONFIG_PATH=$PWD/$HERDR_CONFIG_PATH ;; esac
  fi
  # What the last server said may be why it ended.
  if [ -s "$log" ]; then cp -p "$log" "$log.old"; fi
  (
    # bash has a background job ignore these, and the server would hand that down.
    trap - INT QUIT
    _drover_forget_surroundings
    cd "$HOME" || cd / || exit
    _drover_exec_detached "$program" --session "$DROVER_SESSION" server
  ) </dev/null >"$log" 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- &
  pid=$!
  # Once now, so that an interrupted bootstrap leaves no stranger; again when ready, as a wrapper's child may listen.
  _drover_record "$pid" "$config" 2>/dev/null
  if ! _drover_await_server "$pid"; then
    drover_error "The server of $DROVER_SESSION did not come up. Its output ($log):"
    tail -n 20 "$log" >&2
    return 1
  fi
  _drover_record "$pid" "$config" || drover_warn "The server could not be recorded, so no pane will be cleaned up"
}

# Starts the session's server unless it runs, and returns once it answers.
drover_bootstrap() (
  set +e +m +C
  _drover_aim && drover_herdr_program >/dev/null || exit
  base=$(_drover_state "servers/$DROVER_SESSION")
  log=$base.log
  if (umask 077 && mkdir -p "${base%/*}" && : >>"$base.lock" && : >>"$log") 2>/dev/null; then
    exec 9>>"$base.lock"
    if ! _drover_lock; then
      drover_error "Cannot lock $base.lock: another bootstrap may be stuck"
      exit 1
    fi
  else
    drover_warn "Cannot write to ${base%/*}, so this bootstrap has no lock and the server no log"
    log=/dev/null
  fi
  drover_server_up
  case $? in
    0) _drover_adopt ;;
    1) _drover_start "$log" ;;
    *)
      drover_error "The server of $DROVER_SESSION does not answer, or its socket is denied. It is left as it is"
      exit 8
      ;;
  esac
)

# Regenerates the config, then has the server read it: herdr rereads the generated file, never its source.
drover_reload() {
  local config running
  if ! config=$(drover_config); then
    drover_error "No config could be written, so the server is not reloaded"
    return 1
  fi
  if running=$(_drover_server_field config) && [ ! "$config" -ef "$running" ]; then
    drover_error "The server reads $running, but its config is now $config. Restart the server to use that"
    return 1
  fi
  drover_herdr server reload-config
}

# Stops the server, and with it every agent. 0 once it is down, also if it was down already.
drover_stop() {
  local session said status=0
  session=$(drover_session) && drover_herdr_program >/dev/null || return
  said=$(drover_herdr session stop "$session" 2>&1) && return 0
  drover_server_up || status=$?
  [ "$status" -eq 1 ] && return 0
  drover_error "The server of $session did not stop${said:+: $said}"
  return 1
}

# Whether the agent NAME may be started: drover_guard (json | text) NAME [FLAGS of restart-guard boot]. If not, it
# gives the guard's status, and says why: as a record on stdout, or as text on stderr. No guard suspends nothing.
drover_guard() {
  local form=$1 said status=0
  shift
  drover_has restart-guard || return 0
  if [ "$form" = text ]; then
    drover_run restart-guard boot "$@" --print ok >/dev/null
    return
  fi
  said=$(drover_run restart-guard boot "$@" --json) || status=$?
  [ "$status" -eq 0 ] || printf '%s\n' "$said"
  return "$status"
}

# Closes the empty shells that restores have left for the agent NAME, and tells on stderr what it closed or kept.
drover_cleanup() {
  if ! drover_has restore-cleanup; then
    drover_warn "restore-cleanup is not installed, so any empty shell that $1 left stays open"
    return 0
  fi
  # The agent's own pane is kept too, which is no news.
  drover_run restore-cleanup --name "$@" --print message | sed '/ is running in it$/d' >&2
}

# Reports a mistyped command line, and gives status 2.
drover_usage() {
  drover_error "$*"
  printf 'Next: %s --help\n' "${0##*/}" >&2
  return 2
}
