#!/bin/sh
# Generates ./configure in a checkout; a release tarball already has it.
set -eu
cd "$(dirname "$0")"
mkdir -p m4
exec autoreconf --install
