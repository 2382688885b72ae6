version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - gocritic
    - godox
    - intrange
    - modernize
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        # Terminal output and HTTP replies: nobody is left to tell.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (net/http.ResponseWriter).Write
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A close that matters, after a write, is not deferred.
      - linters: [errcheck]
        source: '^\s*defer [\w.]+\.Close\(\)'
      # A method that only satisfies an interface has nothing to add.
      - linters: [revive]
        text: 'exported method \w+\.(Error|String|Unwrap) should have comment'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/agentteam/agentteam]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
