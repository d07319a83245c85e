version: 2
project_name: conclave

builds:
  - main: ./cmd/conclave
    env: [CGO_ENABLED=0, GOTOOLCHAIN=go1.27.3] # as RELEASE_GO in the Makefile
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, app.yml, docs/*]

checksum:
  name_template: checksums.txt

release:
  draft: true
