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
    compile "$name.4x1" vulkan1.0 -DHEIGHT=4 -DWIDTH=1 "$source"
    compile "$name.8x2" vulkan1.0 -DHEIGHT=8 -DWIDTH=2 "$source"
    continue
  fi
  compile "$name" vulkan1.0 "$source"
  if grep -q team.glsl "$source"; then
    compile "$name.subgroups" vulkan1.1 -DSUBGROUPS "$source"
  fi
done
