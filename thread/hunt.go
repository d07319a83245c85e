package thread

// HuntSubmission is what a hunt turn sends in. Findings is required, so that "none" is said, not implied.
type HuntSubmission struct {
	Findings []HuntedFinding `json:"findings" jsonschema:"the defects that you can show, the most serious first; an empty list if there are none"`
	Usage    *Usage          `json:"usage,omitempty" jsonschema:"what the turn cost; filled in by the harness, not the model"`
}

// HuntedFinding is a defect in the default branch, as its hunter words it.
type HuntedFinding struct {
	Severity Severity `json:"severity"`
	Title    string   `json:"title" jsonschema:"the defect in one line, fit to be an issue's title, at most 200 characters"`
	Body     string   `json:"body" jsonschema:"what goes wrong and for whom"`
	Evidence string   `json:"evidence" jsonschema:"the code and the input or sequence that show it"`
	Path     string   `json:"path,omitempty" jsonschema:"relative to the repository's root"`
	Line     int      `json:"line,omitempty"`
}

// Validation is what a validate turn sends in.
type Validation struct {
	Real     *bool    `json:"real" jsonschema:"true only if you traced the failure in the code yourself"`
	Severity Severity `json:"severity,omitempty" jsonschema:"your own assessment, if it is real"`
	Reason   string   `json:"reason" jsonschema:"how you confirmed it, or why it is not a defect"`
	Security *bool    `json:"security,omitempty" jsonschema:"true if publishing it would help an attacker; only false lets it be filed in public"`
	Usage    *Usage   `json:"usage,omitempty" jsonschema:"what the turn cost; filled in by the harness, not the model"`
}

// FixSubmission is what a fix turn sends in.
type FixSubmission struct {
	Note  string       `json:"note,omitempty" jsonschema:"what you changed and why, in a few sentences"`
	Files []FileChange `json:"files" jsonschema:"every file that the fix adds, changes or deletes"`
	Usage *Usage       `json:"usage,omitempty" jsonschema:"what the turn cost; filled in by the harness, not the model"`
}

// FileChange is one file of a fix.
type FileChange struct {
	Path    string  `json:"path" jsonschema:"relative to the repository's root"`
	Content *string `json:"content_base64,omitempty" jsonschema:"the whole new file, or a link's target, in base64"`
	Mode    string  `json:"mode,omitempty" jsonschema:"100644, 100755 or 120000; left out, a file keeps its mode"`
	Delete  bool    `json:"delete,omitempty"`
}
