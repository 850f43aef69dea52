#!/bin/sh
# Runs the pinned Bun, installing the locked dependencies first where they are missing or stale.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
stamp=$root/node_modules/.package-lock.json
if [ ! -f "$stamp" ] || [ -n "$(find "$root/package-lock.json" -newer "$stamp")" ]; then
  (cd "$root" && npm ci --include=dev --ignore-scripts --no-audit --no-fund >&2)
fi
# Bun's install script moves the program out of its platform package, and npm may be set to skip that script.
for bun in "$root"/node_modules/@oven/bun-*/bin/bun "$root"/node_modules/.bin/bun; do
  if "$bun" --version >/dev/null 2>&1; then
    PATH=$(dirname "$bun"):$PATH
    exec "$bun" "$@"
  fi
done
echo "No Bun for this platform under $root/node_modules. Run: npm ci" >&2
exit 1
