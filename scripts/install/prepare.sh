#!/bin/sh
# Mends `npm install -g GIT-URL`, and does nothing at any other time.
# npm prepares its temporary clone with a second `npm install`, which inherits --global. That one replaces the folder
# that the first is filling, dependencies and all, with a link to the clone, and the clone is then deleted.
# This puts a folder with the dependencies back, into which the first goes on to unpack the package.
set -eu
[ -n "${_PACOTE_NO_PREPARE_:-}" ] || exit 0
target=${npm_config_global_prefix:-}/lib/node_modules/drover
[ -L "$target" ] && [ "$(cd "$target" && pwd -P)" = "$(pwd -P)" ] || exit 0

unset npm_config_include
npm ci --global=false --location=project --prefix "$PWD" --workspaces=false --omit=dev --ignore-scripts --no-audit --no-fund
rm "$target"
mkdir "$target"
mv node_modules "$target/"
