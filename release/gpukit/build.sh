#!/usr/bin/env bash
# build.sh VERSION ARCHIVE packs what run.sh needs to try a GPU on a Linux machine that has no Go.
set -euo pipefail
version=$1 archive=$2
export GOOS=linux CGO_ENABLED=0
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
kit=$stage/pir-gpu-kit
mkdir -p "$kit/models"

go build -trimpath -ldflags "-s -w -X main.release=$version" -o "$kit/pir" ./native/cmd/pir
go test -c -trimpath -vet=off -tags vulkan -ldflags '-s -w' -o "$kit/suite" ./internal/conformance
go test -c -trimpath -vet=off -tags vulkan -ldflags '-s -w' -o "$kit/benchmark" ./gpu/internal/engine
cp -R LICENSE release/gpukit/run.sh internal/conformance/testdata "$kit/"
release/licences.sh -test -tags vulkan ./native/cmd/pir ./internal/conformance ./gpu/internal/engine >"$kit/THIRD-PARTY.txt"

# A seeded model has a recipe in place of its weights, and the answers that Paddle gave with those.
for recipe in "$PIR_MODELS"/*/params.tsv; do
  cp -R "$(dirname "$recipe")" "$kit/models/"
done
cp "$PIR_MODELS/SOURCES.tsv" "$PIR_MODELS/index.tsv" "$kit/models/"

mkdir -p "$(dirname "$archive")"
tar -czf "$archive" -C "$stage" pir-gpu-kit
size=$(wc -c <"$archive")
echo "$archive: $((size / 1000000)) MB"
((size < 40000000)) || { echo "the kit must stay under 40 MB" >&2; exit 1; }
