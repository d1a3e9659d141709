#!/usr/bin/env bash
# apidiff.sh APIDIFF COMMIT compares the public API of the working tree with that of a commit.
set -euo pipefail
apidiff=$1 base=$2 module=$(go list -m)
old=$(mktemp -d)
trap 'rm -rf "$old"' EXIT

git archive "$base" | tar -x -C "$old"
(cd "$old" && "$apidiff" -m -w api "$module")
report=$("$apidiff" -m "$old/api" "$module" 2> >(grep -v '^Ignoring internal package' >&2))
echo "${report:-The public API is that of $base.}"
[[ $report != *"Incompatible changes:"* ]]
