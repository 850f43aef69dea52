#!/usr/bin/env bash
# The plugin's actions (open, switch) and its popups (show). herdr runs it in this folder.
set -u

# The server's PATH may lack Drover, so the install or the checkout that this file belongs to comes first.
here=$(cd -P "$(dirname "$0")" && pwd)
case $here in
  */share/drover/plugin) PATH=${here%/share/drover/plugin}/bin:$PATH ;;
  */share/plugin) PATH=${here%/share/plugin}/bin:$PATH ;;
  *) PATH=${here%/*}/dist/bin:${here%/*}/dist/compact:$PATH ;;
esac

tool() {
  if ! command -v "$1" >/dev/null; then
    echo "$1 is not installed. Run: drover install $1" >&2
    return 127
  fi
  "$@"
}

popup() { "${HERDR_BIN_PATH:-herdr}" plugin pane open --plugin "$HERDR_PLUGIN_ID" --entrypoint "$@"; }

# The folder of the pane that the person is in, out of herdr's JSON.
focused_folder() {
  local pattern='"focused_pane_cwd":"(([^"\\]|\\.)*)"' quote='"'
  [[ ${HERDR_PLUGIN_CONTEXT_JSON:-} =~ $pattern ]] || return
  printf '%b' "${BASH_REMATCH[1]//\\$quote/$quote}"
}

lanes() {
  local folder
  folder=$(focused_folder) || { echo "No pane has the focus, so there is no repository to show" >&2; return 1; }
  tool lane-reconcile --repo "$folder"
}

case ${1:-}:${2:-} in
  open:pm | open:lanes) popup "$2" ;;
  switch:pause | switch:unpause)
    # It acts first, so that a pause holds even where herdr has no room for a popup.
    said=$(tool pm-status "$2" --print message 2>&1)
    status=$?
    printf '%s\n' "$said"
    popup message --env "DROVER_MESSAGE=$said"
    exit "$status"
    ;;
  show:pm | show:lanes | show:message)
    case $2 in
      pm) tool herdr-pm-init ;;
      lanes) lanes ;;
      message) printf '%s\n' "${DROVER_MESSAGE:-}" ;;
    esac
    read -r -s -n 1 -p $'\nPress any key to close'
    ;;
  *)
    echo "herdr runs this file. See herdr-plugin.toml" >&2
    exit 2
    ;;
esac
