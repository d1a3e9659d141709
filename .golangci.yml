version: "2"
linters:
  enable:
    - errorlint
    - misspell
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
