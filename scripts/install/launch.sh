#!/bin/sh
# In the npm package, each binary and script is a link to this. npm may skip install scripts, so the first use builds.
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

# A checkout that `npm link` has linked runs what `npm run build` made last.
if [ -f "$root/package-lock.json" ]; then folder=bin flag=; else folder=compact flag=--compact; fi
dist=$root/dist
[ -x "$dist/$folder/$name" ] || dist=$(sh "$root/scripts/install/dist.sh" "$root")
if [ ! -x "$dist/$folder/$name" ]; then
  echo "$name: building Drover, on first use only" >&2
  (cd "$root" && DROVER_DIST=$dist sh scripts/dev/bun.sh scripts/dev/build.ts $flag </dev/null >&2)
fi
exec "$dist/$folder/$name" "$@"
