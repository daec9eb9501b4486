version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - intrange
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
    # misspell is left out: the project spells in British English.
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # unused cannot see that a type implements a generic interface, as operations and flows do.
      - path: internal/autodiff/
        linters: [unused]
        text: ^(func|const thinSide)
      - path: model/
        linters: [unused]
        text: '^func \(?\*?\w+\[T\]\)?\.'
      # Assembly reads best with avo's operands unqualified.
      - linters: [revive]
        text: dot-imports
        source: mmcloughlin/avo/

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
