#!/bin/sh
# Prints where the package at ROOT keeps its builds: in its own dist, or in the user's cache if it is read-only.
# Usage: dist.sh ROOT
set -eu
if [ -w "$1" ]; then
  printf '%s\n' "$1/dist"
else
  # Each install of the package has a new package.json, and so gets a folder of its own.
  # shellcheck disable=SC2012
  key=$(LC_ALL=C TZ=UTC ls -ni "$1/package.json" | cksum)
  printf '%s\n' "${XDG_CACHE_HOME:-$HOME/.cache}/drover/${key%% *}"
fi
