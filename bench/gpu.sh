#!/bin/sh
# Usage: gpu.sh PIR MODEL...
# Times each model on its own inputs.npz, on the GPU and on the CPU.
set -eu
pir=$1
shift

least() {
  report=$("$pir" bench "$1" --inputs "$1/inputs.npz" --seconds 1 --json --device "$2")
  echo "$report" | sed 's/.*"min_ms": *\([0-9.e+-]*\).*/\1/'
}

for model; do
  gpu=$(least "$model" vulkan)
  cpu=$(least "$model" cpu)
  printf '%-28s %10.2f ms on vulkan %10.2f ms on the CPU\n' "$(basename "$model")" "$gpu" "$cpu"
done
