#!/bin/sh
# Mends `npm install -g GIT-URL`, and does nothing at any other time.
# npm prepares its temporary clone with a second `npm install`, which inherits --global. That one replaces the folder
# that the first is filling, dependencies and all, with a link to the clone, and the clone is then deleted.
# This puts a folder with the dependencies back, into which the first goes on to unpack the package.
set -eu
[ -n "${_PACOTE_NO_PREPARE_:-}" ] || exit 0
target=${npm_config_global_prefix:-}/lib/node_modules/drover
[ -L "$target" ] && [ "$(cd "$target" && pwd -P)" = "$(pwd -P)" ] || exit 0

# The first npm may still be unpacking through the link, so the folder is made elsewhere and swapped in whole.
fresh=$(mktemp -d "${target%/*}/.drover.XXXXXX")
trap 'rm -rf "$fresh"' EXIT
cp -R apps packages package.json package-lock.json "$fresh"
unset npm_config_include
(cd "$fresh" && npm ci --global=false --location=project --prefix "$fresh" --workspaces=false --omit=dev --ignore-scripts --no-fund)
mkdir "$fresh/drover"
mv "$fresh/node_modules" "$fresh/drover"
node -e 'const [from, to] = process.argv.slice(1); fs.unlinkSync(to); fs.renameSync(from, to)' "$fresh/drover" "$target"
