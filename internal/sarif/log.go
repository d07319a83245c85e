package sarif

// The part of the format that is read. Fields match by name; a pointer or a nil slice tells absent from zero.

type run struct {
	Tool struct {
		Driver     component
		Extensions []component
	}
	Invocations        []invocation
	OriginalURIBaseIDs map[string]artifactLocation
	Artifacts          []struct{ Location artifactLocation }
	Results            []result
}

type component struct {
	Name                 string
	Rules                []rule
	GlobalMessageStrings map[string]message
}

type rule struct {
	ID                   string
	DefaultConfiguration configuration
	ShortDescription     message
	MessageStrings       map[string]message
}

type configuration struct{ Level string }

type invocation struct {
	ExecutionSuccessful        *bool
	RuleConfigurationOverrides []struct {
		Descriptor    reference
		Configuration configuration
	}
}

type reference struct {
	ID            string
	Index         *int
	ToolComponent struct{ Index *int }
}

type result struct {
	RuleID        string
	RuleIndex     *int
	Rule          reference
	Kind          string
	Level         string
	BaselineState string
	Message       message
	Suppressions  []suppression
	Provenance    struct{ InvocationIndex int }
	Locations     []struct {
		PhysicalLocation struct {
			ArtifactLocation artifactLocation
			Region           struct{ StartLine, EndLine int }
		}
	}
}

type suppression struct{ Status string }

type message struct {
	Text, ID  string
	Arguments []string
}

type artifactLocation struct {
	URI, URIBaseID string
	Index          *int
}

// at is the item that an optional index names, or nil. SARIF writes -1 for none.
func at[T any](items []T, index *int) *T {
	if index == nil || *index < 0 || *index >= len(items) {
		return nil
	}
	return &items[*index]
}
