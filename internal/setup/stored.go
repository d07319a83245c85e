package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Stored is what setup leaves for the server. Each key is the variable whose default it is.
type Stored struct {
	GitHubURL     string `json:"CONCLAVE_GITHUB_URL"`
	AppID         string `json:"CONCLAVE_GITHUB_APP_ID"`
	PrivateKey    string `json:"CONCLAVE_GITHUB_PRIVATE_KEY"`
	WebhookSecret string `json:"CONCLAVE_GITHUB_WEBHOOK_SECRET,omitempty"`
	ClientID      string `json:"CONCLAVE_GITHUB_CLIENT_ID"`
	ClientSecret  string `json:"CONCLAVE_GITHUB_CLIENT_SECRET"`
	PublicURL     string `json:"CONCLAVE_PUBLIC_URL,omitempty"`
	Policy        string `json:"CONCLAVE_POLICY,omitempty"`
}

// Path is where a data directory keeps it.
func Path(dataDir string) string { return filepath.Join(dataDir, "github-app.json") }

// Load reads what setup has stored; the zero Stored if it has not run.
func Load(dataDir string) (Stored, error) {
	var stored Stored
	content, err := os.ReadFile(Path(dataDir))
	if errors.Is(err, fs.ErrNotExist) {
		return stored, nil
	}
	if err == nil {
		err = json.Unmarshal(content, &stored)
	}
	if err != nil {
		return stored, fmt.Errorf("read %s: %w", Path(dataDir), err)
	}
	return stored, nil
}

// MakeDataDir makes the data directory, and has git ignore it unless it already holds something. By default it lies in
// the working directory, which may be a repository's.
func MakeDataDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("create the data directory: %w", err)
	}
	held, err := os.ReadDir(dir)
	if err == nil && len(held) == 0 {
		err = os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
	}
	if err != nil {
		return fmt.Errorf("keep the data directory out of git: %w", err)
	}
	return nil
}

// reserve opens a file for the credentials before any exist, since GitHub gives them out only once.
func reserve(dataDir string) (*os.File, error) {
	if _, err := os.Lstat(Path(dataDir)); err == nil {
		return nil, fmt.Errorf("%s already holds an App; move that file away to register another", Path(dataDir))
	}
	if err := MakeDataDir(dataDir); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dataDir, "github-app-*.tmp") // with mode 0600
	if err != nil {
		return nil, fmt.Errorf("write in the data directory: %w", err)
	}
	return file, nil
}

func (s Stored) save(reserved *os.File, dataDir string) error {
	encoder := json.NewEncoder(reserved)
	encoder.SetIndent("", "  ")
	if err := errors.Join(encoder.Encode(s), reserved.Sync(), reserved.Close()); err != nil { //nolint:gosec // storing them is the point
		return fmt.Errorf("store the credentials: %w", err)
	}
	return os.Rename(reserved.Name(), Path(dataDir))
}
