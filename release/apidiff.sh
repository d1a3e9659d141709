#!/usr/bin/env bash
# apidiff.sh APIDIFF COMMIT lists how the public Go API of the working tree differs from that of a commit.
# It fails if a change would break a caller and the Unreleased section of CHANGELOG.md does not name it.
set -euo pipefail
apidiff=$1 base=$2 module=$(go list -m)
old=$(mktemp -d)
trap 'rm -rf "$old"' EXIT

git archive "$base" | tar -x -C "$old"
(cd "$old" && "$apidiff" -m -w api "$module")
report=$("$apidiff" -m "$old/api" "$module" 2> >(grep -v '^Ignoring internal package' >&2))
echo "${report:-The public API is that of $base.}"

# The names that a Go programmer would write: "./core/ir.(*Op).Clone" is ir.Op.Clone, and a package is its path in the module.
broken=$(sed -n '/^Incompatible changes:/,/^Compatible changes:/s/^- //p' <<<"$report" | sed -E "
  s/[:,] .*//
  s/\[[^]]*\]|[(*)]//g
  /^package /!s|.*/||
  s|^package $module/||" | sort -u)
unreleased=$(sed -n '/^## Unreleased/,/^## /p' CHANGELOG.md)

status=0
for name in $broken; do
  if [[ $unreleased != *"\`$name\`"* ]]; then
    echo "CHANGELOG.md must name \`$name\` under Unreleased, and say how to upgrade" >&2
    status=1
  fi
done
exit "$status"
