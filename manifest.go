// Package conclave embeds the files at the top of the repository that the binary needs.
package conclave

import _ "embed"

// Manifest is app.yml: the GitHub App's name, permissions and events, as YAML.
//
//go:embed app.yml
var Manifest []byte
