package policy_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/policy"
)

func TestEachSettingOverridesAlone(t *testing.T) {
	team := policy.Config{
		Segments: policy.Segments{System: 900, Buffer: 300}, RedactPatterns: []string{"a"},
		RedactEmails: true, DisableAutoCompact: true, WorkingTokens: 5000,
	}
	reset := []string{"RedactEmails", "WorkingTokens"}
	got := policy.Config{Segments: policy.Segments{Rules: 50, Buffer: 10}, RedactPatterns: []string{"b"}, Reset: reset}.Over(team)
	want := policy.Config{
		Segments: policy.Segments{System: 900, Rules: 50, Buffer: 10}, RedactPatterns: []string{"a", "b"},
		DisableAutoCompact: true, Reset: reset,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	got.RedactEmails = true
	if inner := (policy.Config{}).Over(got); !inner.RedactEmails {
		t.Error("a reset was inherited")
	}
}

func TestAnUnknownSettingCannotBeReset(t *testing.T) {
	_, err := policy.Config{Reset: []string{"RedactEmail"}}.Over(policy.Config{}).Resolve()
	if err == nil || !strings.Contains(err.Error(), `did you mean "RedactEmails"`) {
		t.Error(err)
	}
}
