#!/bin/sh
# Compiles glsl/ into the folder given, and validates the result. It needs glslang-tools and spirv-tools.
set -eu
folder=$1

compile() {
  binary="$folder/$1.spv" version=$2
  shift 2
  glslangValidator --quiet -g0 --target-env "$version" -o "$binary" "$@"
  spirv-val --target-env "$version" "$binary"
}

for source in glsl/*.comp; do
  name=$(basename "$source" .comp)
  if grep -q tile.glsl "$source"; then
    # These are the builds of tile.go.
    compile "$name.small" vulkan1.0 -DMAX_SUMS=4 -DSHARED_QUADS=392 "$source"
    compile "$name.medium" vulkan1.0 -DMAX_SUMS=16 -DSHARED_QUADS=776 "$source"
    compile "$name.large" vulkan1.0 -DMAX_SUMS=16 -DSHARED_QUADS=1032 "$source"
    continue
  fi
  compile "$name" vulkan1.0 "$source"
  if grep -q team.glsl "$source"; then
    compile "$name.subgroups" vulkan1.1 -DSUBGROUPS "$source"
  fi
done
