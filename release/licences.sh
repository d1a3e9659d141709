#!/usr/bin/env bash
# licences.sh ARGUMENTS... prints the licences of Go and of the modules that go list -deps finds with those arguments.
set -euo pipefail
{
  echo "Go $(go env GOROOT)"
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' "$@" | sort -u
} | while read -r module folder; do
  printf '\n== %s\n\n' "$module"
  find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' \) -exec cat {} +
done
