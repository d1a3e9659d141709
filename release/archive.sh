#!/usr/bin/env bash
# archive.sh VERSION OS-ARCH[-static] FOLDER builds the command, and packs it with the manual, the examples and the licences.
set -euo pipefail
version=$1 target=$2 out=$(cd "$3" && pwd)
IFS=- read -r GOOS GOARCH linking <<<"$target"
export GOOS GOARCH CGO_ENABLED=0

# Vulkan and MPI are loaded at run time, which takes the system's dynamic linker.
tags=dist${linking:+,nogpu,nompi}
name=pir-$version-$target
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir "$stage/$name"
go build -trimpath -tags "$tags" -ldflags "-s -w -X main.release=$version" -o "$stage/$name/" ./native/cmd/pir

# Files keep the paths that they have in a clone, so that the manual's commands and links hold in both.
{
  printf '%s\n' README.md CHANGELOG.md LICENSE docs/*.{md,png} examples
  grep -ohE '\]\(\.\./[^)#]+' docs/*.md | cut -c6-
} | xargs git ls-files | tar -c -T - | tar -x -C "$stage/$name"

release/licences.sh -tags "$tags" ./native/cmd/pir >"$stage/$name/THIRD-PARTY.txt"

cd "$stage"
if [[ $GOOS == windows ]]; then
  zip -qr "$out/$name.zip" "$name"
else
  tar -czf "$out/$name.tar.gz" "$name"
fi
