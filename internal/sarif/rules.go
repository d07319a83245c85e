package sarif

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxMessage bounds a message that is built from a template, which a small log could otherwise blow up.
const maxMessage = 4 << 10

// rules answers what a run's results leave to their rules.
type rules struct {
	run       *run
	byID      map[string]*rule
	overrides map[override]string
}

type override struct {
	invocation int
	rule       string
}

func indexRules(run *run) *rules {
	index := &rules{run: run, byID: map[string]*rule{}, overrides: map[override]string{}}
	for _, c := range append(slices.Clip(run.Tool.Extensions), run.Tool.Driver) { // the driver's rule wins
		for i := range c.Rules {
			index.byID[c.Rules[i].ID] = &c.Rules[i]
		}
	}
	for i, invocation := range run.Invocations {
		for _, o := range invocation.RuleConfigurationOverrides {
			index.overrides[override{i, index.find(o.Descriptor).ID}] = o.Configuration.Level
		}
	}
	return index
}

// find makes up a bare rule where the tool lists none.
func (x *rules) find(ref reference) *rule {
	owner := cmp.Or(at(x.run.Tool.Extensions, ref.ToolComponent.Index), &x.run.Tool.Driver)
	return cmp.Or(at(owner.Rules, ref.Index), x.byID[ref.ID], &rule{ID: ref.ID})
}

func (x *rules) level(r *result, of *rule) Level {
	if r.Kind != "" && !strings.EqualFold(r.Kind, "fail") {
		return "none"
	}
	overridden := x.overrides[override{max(r.Provenance.InvocationIndex, 0), of.ID}]
	return Level(strings.ToLower(cmp.Or(r.Level, overridden, of.DefaultConfiguration.Level, string(Warning))))
}

var placeholder = regexp.MustCompile(`\{\{|\}\}|\{\d+\}`)

func (x *rules) message(m message, of *rule) string {
	text := cmp.Or(m.Text, of.MessageStrings[m.ID].Text, x.run.Tool.Driver.GlobalMessageStrings[m.ID].Text, of.ShortDescription.Text)
	if len(m.Arguments) == 0 {
		return text
	}
	room := maxMessage
	return placeholder.ReplaceAllStringFunc(text[:min(len(text), maxMessage)], func(match string) string {
		n, err := strconv.Atoi(match[1 : len(match)-1])
		switch {
		case len(match) == 2:
			return match[:1]
		case err != nil || n >= len(m.Arguments) || len(m.Arguments[n]) > room:
			return match
		}
		room -= len(m.Arguments[n])
		return m.Arguments[n]
	})
}
