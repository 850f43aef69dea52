#!/bin/sh
# Runs the pinned Bun. In a checkout it first installs the locked dependencies, where they are missing or stale.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd -P)
stamp=$root/node_modules/.package-lock.json
if [ ! -f "$root/package-lock.json" ]; then
  # An npm package: npm has installed the dependencies, but links no workspaces there.
  export NODE_PATH="${DROVER_DIST:-$root/dist}/modules"
  mkdir -p "$NODE_PATH/@drover"
  [ -L "$NODE_PATH/@drover/core" ] || ln -sn "$root/packages/core" "$NODE_PATH/@drover/core" 2>/dev/null || :
elif [ ! -f "$stamp" ] || [ -n "$(find "$root/package-lock.json" -newer "$stamp")" ]; then
  (cd "$root" && npm ci --global=false --prefix "$root" --include=dev --ignore-scripts --no-audit --no-fund >&2)
fi

# Bun's install script moves the program out of its platform package, and npm may skip that script.
# npm may also have put Bun in the node_modules of a folder above.
folder=$root
while [ -n "$folder" ]; do
  for bun in "$folder"/node_modules/@oven/bun-*/bin/bun "$folder"/node_modules/bun/node_modules/@oven/bun-*/bin/bun \
    "$folder"/node_modules/.bin/bun; do
    if "$bun" --version >/dev/null 2>&1; then
      PATH=$(dirname "$bun"):$PATH
      exec "$bun" "$@"
    fi
  done
  folder=${folder%/*}
done
echo "No Bun for this platform under $root/node_modules. Install again, without --omit=optional" >&2
exit 1
