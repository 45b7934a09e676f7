#!/bin/sh
# usage: pack.sh PROGRAM TARGET FOLDER
# Writes into FOLDER the release archive that install.sh and cargo binstall expect.
set -eu
program=$1
target=$2
mkdir -p "$3"
folder=$(cd "$3" && pwd)
source=$(dirname "$0")/..

version=$("$program" --version)
archive=$folder/orion-hook-v${version#orion-hook }-$target
content=$(mktemp -d)
trap 'rm -rf "$content"' EXIT
cp "$program" "$source/LICENSE" "$source/README.md" "$content"
"$program" man "$content/man" >/dev/null

cd "$content"
case $target in
    *windows*) 7z a -bso0 "$archive.zip" -- * ;;
    *) tar -czf "$archive.tar.gz" -- * ;;
esac
