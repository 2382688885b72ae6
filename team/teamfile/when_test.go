package teamfile_test

import (
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/teamfile"
)

func branchOn(when string) string {
	return `members:
  - role: triage
    output:
      type: object
      properties:
        kind: {enum: [billing, tech]}
        urgent: {type: boolean}
        note: {type: string}
        order: {type: object, properties: {total: {type: number}}}
  - role: next
    when: {` + when + `}
  - role: plain`
}

func TestWhenBranchesOnAField(t *testing.T) {
	for when, want := range map[string]memory.Status{
		"field: kind, is: billing":                 memory.Done,
		"field: kind, is: [tech, billing]":         memory.Done,
		"field: kind, is: tech":                    memory.Omitted,
		"field: kind, is_not: billing":             memory.Omitted,
		"field: urgent, is: false":                 memory.Done,
		"field: order.total, is: 100.0":            memory.Done,
		"field: order.total, above: 100":           memory.Omitted,
		"field: order.total, above: 0, below: 101": memory.Done,
		"field: note, is: x":                       memory.Omitted,
		"field: note, is_not: x":                   memory.Done,
	} {
		cfg := build(t, branchOn("role: triage, "+when), false)
		cfg.Members[0].Model = llmtest.New(llmtest.Say(`{"kind": "billing", "urgent": false, "order": {"total": 100}}`))
		result, err := must(team.New(cfg)).Run(t.Context(), "Help.")
		if err != nil || result.Agent("next").Status != want {
			t.Errorf("%s: got %s, %v; want %s", when, result.Agent("next").Status, err, want)
		}
	}
}

func TestAWhenThatCouldNeverHoldIsRefused(t *testing.T) {
	for when, want := range map[string]string{
		"role: triag, is: x":                         `did you mean "triage"`,
		"role: plain, is: x":                         "an output",
		"role: triage, field: kind":                  "needs one of",
		"role: triage, field: knid, is: tech":        `"knid"`,
		"role: triage, field: kind, is: biling":      `did you mean "billing"`,
		"role: triage, field: urgent, is: maybe":     `"maybe"`,
		"role: triage, field: order, is: x":          "is an object",
		"role: triage, field: note, above: 1":        "compare numbers",
		"role: triage, field: order.total, is: lots": "with a number",
		"role: triage, field: order.total, above: x": "a number",
	} {
		if _, err := teamfile.Parse("t.yaml", []byte(branchOn(when))); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "11") {
			t.Errorf("%s: got %v, want %q on line 11", when, err, want)
		}
	}
}
