#!/bin/sh
# Compiles glsl/ into the folder given, and validates the result. It needs glslang-tools and spirv-tools.
set -eu
for source in glsl/*.comp; do
  binary="$1/$(basename "$source" .comp).spv"
  glslangValidator --quiet -g0 --target-env vulkan1.0 -o "$binary" "$source"
  spirv-val --target-env vulkan1.0 "$binary"
done
