#!/usr/bin/env bash
# Tries this machine's best GPU for at most eight minutes, and writes report.txt. Exits 1 if anything fails.
# It needs the Vulkan loader and the GPU's driver, and uses the validation layer if that is installed.
set -uo pipefail
cd "$(dirname "$0")" || exit
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM
export PIR_MODELS=$PWD/models PIR_CACHE=$scratch/cache
log=$scratch/log deadline=460 failures=0 summary=
: >report.txt || exit

say() { tee -a report.txt; }

# digest leaves of a verbose test's output the failures, the logs and a count. Any other output passes through.
digest() {
  tr -d '\026' <"$log" | awk '
    /^ *--- PASS: .*\// { passed++ }
    /^ *--- FAIL: .*\// { failed++ }
    /^ *(=== |--- PASS|PASS$)/ { next }
    ++lines <= 300 { print substr($0, 1, 400) }
    END { if (passed + failed) print passed + 0 " passed, " failed + 0 " failed" }'
}

# part NAME RESERVE COMMAND... runs a command until RESERVE seconds before the deadline, which later parts need.
part() {
  local name=$1 started=$SECONDS allowed=$((deadline - $2 - SECONDS)) outcome=ok status=124
  shift 2
  printf '\n== %s\n' "$name" | say
  : >"$log"
  if ((allowed > 0)); then
    timeout --foreground --kill-after 2 "$allowed" "$@" >"$log" 2>&1
    status=$?
  fi
  digest | say
  if ((status == 124)) && ! grep -aq -e '--- FAIL' -e '^  FAIL' "$log"; then
    outcome='out of time'
  elif ((status != 0)); then
    outcome=FAILED failures=$((failures + 1))
  fi
  summary+=$(printf '%-12s %4d s  %s' "$outcome" $((SECONDS - started)) "$name")$'\n'
}

{ date -u; uname -srm; grep -s PRETTY_NAME /etc/os-release; grep -m1 'model name' /proc/cpuinfo; } | say
part 'pir doctor' 330 ./pir doctor --device vulkan
gpu=$(grep -m1 '^GPU: ' "$log")

if [[ $gpu ]]; then
  suite=(./suite -cache -test.v=test2json)
  if ! timeout 20 ./suite -test.run '^TestVulkanRandomPrograms$' -programs 0 >/dev/null 2>&1; then
    printf '\nThe validation layer is off: it is not installed, or does not work here.\n' | say
    suite+=(-validate=false)
  fi
  # A software device is hundreds of times slower than a GPU.
  programs=40 models=. benchmarks=.
  if [[ $gpu == *'(software)' ]]; then
    programs=4 models='transformer|lac-gru' benchmarks=transformer
    printf '\nThis is a software device, so only the smallest models are run.\n' | say
  fi
  part 'kernel benchmark' 290 ./benchmark -test.run '^$' -test.bench Kernels -test.benchtime 3x
  part 'conformance cases' 140 "${suite[@]}" -test.run '^TestVulkanCases$'
  part "models against Paddle's answers" 60 "${suite[@]}" -test.run "^TestVulkanRealModels$/($models)"
  part 'model benchmark' 20 ./suite -cache -test.run '^$' -test.bench "VulkanModels/$benchmarks" -test.benchtime 1x
  part 'random programs' 0 "${suite[@]}" -test.run '^TestVulkanRandomPrograms$' -programs "$programs"
elif ((failures == 0)); then
  failures=1 # the GPU did not open in time
fi

printf '\n== summary\n%s' "$summary" | say
echo "The report is in $PWD/report.txt."
((failures == 0))
