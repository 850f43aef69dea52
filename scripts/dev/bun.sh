#!/bin/sh
# Runs the pinned Bun. In a checkout it first installs the locked dependencies, where they are missing or stale.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd -P)

# The folder of a dependency, which npm may have put in the node_modules of a folder above.
module() {
  folder=$root
  while [ ! -d "$folder/node_modules/$1" ]; do
    [ -n "$folder" ] || { echo "$1 is not installed for $root" >&2; return 1; }
    folder=${folder%/*}
  done
  printf '%s\n' "$folder/node_modules/$1"
}

# npm links no workspaces in a package, which may be read-only too. So it is built from a copy laid out as a checkout.
copy_package() {
  mkdir -p "$DROVER_DIST"
  copy=$(mktemp -d "$DROVER_DIST/source.XXXXXX")
  (cd "$root" && cp -R apps packages plugin scripts skills package.json tsconfig.json "$copy")
  chmod -R u+w,a+rX "$copy"
  mkdir -p "$copy/node_modules/@drover"
  ln -s ../../packages/core "$copy/node_modules/@drover/core"
  for name in bun-types citty consola smol-toml unbash; do
    found=$(module "$name")
    ln -s "$found" "$copy/node_modules/$name"
  done
  # Of several first runs at once, one makes the link.
  ln -sn "${copy##*/}" "$DROVER_DIST/source" 2>/dev/null || rm -rf "$copy"
}

stamp=$root/node_modules/.package-lock.json
if [ ! -f "$root/package-lock.json" ]; then
  export DROVER_DIST="${DROVER_DIST:-$root/dist}"
  [ -d "$DROVER_DIST/source" ] || copy_package
  cd "$DROVER_DIST/source"
elif [ ! -f "$stamp" ] || [ -n "$(find "$root/package-lock.json" -newer "$stamp")" ]; then
  (cd "$root" && npm ci --global=false --prefix "$root" --include=dev --ignore-scripts --no-audit --no-fund >&2)
fi

# Bun's install script moves the program out of its platform package, and npm may skip that script.
package=$(module bun)
for bun in "$package"/../@oven/bun-*/bin/bun "$package"/node_modules/@oven/bun-*/bin/bun "$package"/../.bin/bun; do
  if "$bun" --version >/dev/null 2>&1; then
    PATH=$(cd "$(dirname "$bun")" && pwd):$PATH
    exec "$bun" "$@"
  fi
done
echo "No Bun for this platform beside $package. Install again, without --omit=optional" >&2
exit 1
