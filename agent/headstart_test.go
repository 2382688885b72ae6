package agent_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

// observed is a store that says what it has saved.
type observed struct {
	memory.Store
	saved func([]memory.Entry)
}

func (o observed) Append(ctx context.Context, log memory.LogID, entries ...memory.Entry) error {
	err := o.Store.Append(ctx, log, entries...)
	o.saved(entries)
	return err
}

func isCall(e memory.Entry) bool  { return e.Message != nil && len(e.Message.Calls) > 0 }
func isStart(e memory.Entry) bool { return e.Kind == memory.KindToolStart }

func TestAStartIsSavedWithItsReplyOnlyIfNothingComesBetween(t *testing.T) {
	for name, c := range map[string]struct {
		calls                       []string
		listened, changes, together bool
	}{
		"one call":   {calls: []string{"send"}, together: true},
		"a listener": {calls: []string{"send"}, listened: true},
		"a change":   {calls: []string{"send"}, changes: true},
		"two calls":  {calls: []string{"unknown", "send"}},
	} {
		starts, together, startsAtCall := 0, false, 0
		store := observed{memory.NewInMemory(), func(entries []memory.Entry) {
			if slices.ContainsFunc(entries, isStart) {
				starts, together = starts+1, slices.ContainsFunc(entries, isCall)
			}
		}}
		send := tools.New("send", "Send it.", func(context.Context, struct{}) (string, error) {
			startsAtCall = starts
			return "sent", nil
		})
		send.Changes = c.changes
		cfg := agent.Config{Model: llmtest.New(callsOf(c.calls...), llmtest.Say("Done.")), Store: store, Tools: []tools.Tool{send}}
		if !c.listened {
			run(t, cfg, "Go.")
		} else if _, err := collect(t.Context(), newAgent(t, cfg), "Go."); err != nil {
			t.Fatal(err)
		}
		if starts != 1 || startsAtCall != 1 || together != c.together {
			t.Errorf("%s: %d starts were saved, %d before the tool ran; with the reply: %v", name, starts, startsAtCall, together)
		}
	}
}

func TestACallThatIsStoppedWhileItsReplyIsSavedRunsOnResume(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	store := observed{memory.NewInMemory(), func(entries []memory.Entry) {
		if slices.ContainsFunc(entries, isCall) {
			stop()
		}
	}}
	sent := 0
	send := tools.New("send", "Send it.", func(context.Context, struct{}) (string, error) {
		sent++
		return "sent", nil
	})
	model := llmtest.New(callsOf("send"), llmtest.Say("Done."))
	cfg := agent.Config{Model: model, Store: store, Tools: []tools.Tool{send}}
	if _, err := newSession(t, cfg, "s").Run(ctx, "Go."); !errors.Is(err, context.Canceled) || sent != 0 {
		t.Fatalf("sent %d times, and ended with %v", sent, err)
	}
	if _, err := newSession(t, cfg, "s").Resume(t.Context()); err != nil || sent != 1 || newest(lastStep(model)).Text != "sent" {
		t.Errorf("sent %d times, and the model read %q; %v", sent, newest(lastStep(model)).Text, err)
	}
}
