package tools_test

import (
	"context"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/tools"
)

func TestAskNeedsAnAskerAndAQuestion(t *testing.T) {
	if _, err := tools.Ask(t.Context(), "Which?"); err == nil {
		t.Error("a question was asked of nobody")
	}
	ctx := tools.WithAsker(t.Context(), func(_ context.Context, question string) (string, error) { return "re: " + question, nil })
	if answer, err := tools.Ask(ctx, "Which?"); err != nil || answer != "re: Which?" {
		t.Errorf("got %q, %v", answer, err)
	}
	if _, err := tools.Ask(ctx, " "); err == nil {
		t.Error("an empty question was asked")
	}
}

func TestOneToolCannotChangeTheLabelsOfAnother(t *testing.T) {
	ctx := tools.WithLabels(t.Context(), map[string]string{"customer": "c-1"})
	tools.Labels(ctx)["customer"] = "c-2"
	if got := tools.Labels(ctx)["customer"]; got != "c-1" {
		t.Errorf("the customer is %q", got)
	}
}

func TestIfReadsArgumentsAsTheToolDoes(t *testing.T) {
	type refund struct {
		Dollars int `json:"dollars"`
	}
	small := tools.If(func(_ context.Context, r refund) bool { return r.Dollars <= 100 })
	for arguments, want := range map[string]bool{`{"dollars":100}`: true, `{"dollars":101}`: false, `{"dollars":1,"dollars":500}`: false} {
		if got, err := small(t.Context(), tools.Call{Arguments: []byte(arguments)}); got != want || err != nil {
			t.Errorf("%s: %t, %v", arguments, got, err)
		}
	}
	for _, arguments := range []string{``, `{"dollars":"500"}`, `{"dollars":1,"Dollars":500}`} {
		if got, err := small(t.Context(), tools.Call{Arguments: []byte(arguments)}); got || err == nil || !strings.Contains(err.Error(), "invalid arguments") {
			t.Errorf("%s: %t, %v", arguments, got, err)
		}
	}
}
