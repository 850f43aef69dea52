#!/bin/sh
# Lints all code: TypeScript with Biome, shell with ShellCheck.
set -eu
cd "$(dirname "$0")/../.."
node_modules/.bin/biome check --error-on-warnings .
git grep -lE --untracked '^#!(/bin/|/usr/bin/env )(ba)?sh|^# shellcheck shell=' -- ':!*.md' ':!*.ts' ':!tests/fixtures' |
  xargs shellcheck --external-sources --source-path=SCRIPTDIR
