#!/bin/sh
# Every command of the npm package is a link to this. npm may skip install scripts, so the first use does the build.
set -eu
self=$0
while [ -L "$self" ]; do
  # The last link before this file has the command's name, whatever a user's own link to it is called.
  name=${self##*/}
  link=$(readlink "$self")
  case $link in /*) self=$link ;; *) self=$(dirname "$self")/$link ;; esac
done
root=$(CDPATH='' cd -P "$(dirname "$self")/../.." && pwd)
: "${name:?run this through a link that has the name of a command}"

dist=$root/dist
if [ ! -w "$root" ] && [ ! -x "$dist/compact/$name" ]; then
  # Each install of the package has a new package.json, and so gets a build of its own.
  # shellcheck disable=SC2012
  key=$(LC_ALL=C TZ=UTC ls -ni "$root/package.json" | cksum)
  dist=${XDG_CACHE_HOME:-$HOME/.cache}/drover/${key%% *}
fi
if [ "$name" = drover ]; then DROVER_DIST=$dist exec "$root/scripts/install/drover" "$@"; fi

# A checkout that `npm link` has linked runs what `npm run build` made last.
if [ -f "$root/package-lock.json" ]; then folder=bin flag=; else folder=compact flag=--compact; fi
if [ ! -x "$dist/$folder/$name" ]; then
  echo "$name: building Drover, on first use only" >&2
  (cd "$root" && DROVER_DIST=$dist sh scripts/dev/bun.sh scripts/dev/build.ts $flag </dev/null >&2)
fi
exec "$dist/$folder/$name" "$@"
