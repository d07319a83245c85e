// Package conclave holds what the top of the repository says of the GitHub App.
package conclave

import (
	_ "embed"
	"fmt"

	"go.yaml.in/yaml/v3"
)

//go:embed app.yml
var appYAML []byte

// Manifest is the App's name, permissions and events, with the JSON names of GitHub's manifest flow.
type Manifest struct {
	Name        string            `yaml:"name" json:"name"`
	Description string            `yaml:"description" json:"description"`
	Public      bool              `yaml:"public" json:"public"`
	Permissions map[string]string `yaml:"default_permissions" json:"default_permissions"`
	Events      []string          `yaml:"default_events" json:"default_events"`
}

// AppManifest reads app.yml.
func AppManifest() (Manifest, error) {
	var m Manifest
	if err := yaml.Unmarshal(appYAML, &m); err != nil {
		return m, fmt.Errorf("read app.yml: %w", err)
	}
	return m, nil
}
