package agent_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/openai"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

func impatient() *llm.Client { return llm.NewClient(llm.ClientConfig{Backoff: time.Nanosecond}) }

func requireLimit(t *testing.T, err error, name string) {
	t.Helper()
	if limit, ok := errors.AsType[*policy.LimitError](err); !ok || limit.Limit != name {
		t.Fatalf("want the limit on %s, got %v", name, err)
	}
}

func TestStreamsThatFailCountTowardsTheLimit(t *testing.T) {
	const perAttempt, limit = 1000, 30_000
	var attempts atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/chat/completions") {
			http.NotFound(w, r)
			return
		}
		n, finish := attempts.Add(1), "error"
		if n%4 == 0 {
			finish = "tool_calls"
		}
		_, _ = fmt.Fprintf(w, `data: {"choices":[{"delta":{"tool_calls":[{"id":"c%d","function":{"name":"read","arguments":"{\"page\":%d}"}}]},"finish_reason":%q}],`+
			`"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`+"\n\ndata: [DONE]\n\n", n, n, finish, 100+10*n, perAttempt-100-10*n)
	}))
	defer server.Close()
	model, err := openai.NewWith(openai.Config{Model: "local", BaseURL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	result, err := newAgent(t, agent.Config{Model: model, Tools: pagesOf(10), Client: impatient(), Limits: policy.Limits{Tokens: limit}}).Run(t.Context(), "Read.")
	requireLimit(t, err, "tokens")
	if billed := int(attempts.Load()) * perAttempt; billed > limit || billed != result.Totals.Spend.Total() {
		t.Errorf("%d were billed, and %d counted", billed, result.Totals.Spend.Total())
	}
}

func TestAFailureWithNoReportCountsAtItsEstimateUnlessItWasTurnedAway(t *testing.T) {
	for name, test := range map[string]struct {
		failure llmtest.Reply
		counts  bool
	}{
		"a broken stream":   {llmtest.Reply{Text: prose(0, 500), Err: &llm.Error{Kind: llm.ErrUnavailable}}, true},
		"a silent server":   {llmtest.Fail(&llm.Error{Kind: llm.ErrUnavailable}), true},
		"a gateway timeout": {llmtest.Fail(&llm.Error{Kind: llm.ErrUnavailable, Status: 504}), true},
		"an overload":       {llmtest.Fail(&llm.Error{Kind: llm.ErrUnavailable, Status: 503}), false},
		"no connection":     {llmtest.Fail(&llm.Error{Kind: llm.ErrUnavailable, Unsent: true}), false},
		"a rate limit":      {llmtest.Fail(&llm.Error{Kind: llm.ErrRateLimit, Status: 429}), false},
	} {
		model := llmtest.New(test.failure, llmtest.Say("ok"))
		spend := run(t, agent.Config{Model: model, Client: impatient()}, prose(0, 1000)).Totals.Spend
		want := sizeOf(lastStep(model))
		if test.counts {
			want *= 2
		}
		if spend.Input != want || (spend.Output > 400) != (test.failure.Text != "") {
			t.Errorf("%s: counted %+v, want an input of %d", name, spend, want)
		}
	}
}

// A brittleStore refuses appends while it is broken, which to a later process looks like a crash.
type brittleStore struct {
	memory.Store
	broken atomic.Bool
}

func (b *brittleStore) Append(ctx context.Context, log memory.LogID, entries ...memory.Entry) error {
	if b.broken.Load() {
		return errors.New("the disk is full")
	}
	return b.Store.Append(ctx, log, entries...)
}

func TestCallsLostInCrashesCount(t *testing.T) {
	store := &brittleStore{Store: memory.NewInMemory()}
	model := worker(128000, func(n int, _ *llm.Request) llmtest.Reply {
		if n == 0 {
			return llmtest.Fail(&llm.Error{Kind: llm.ErrQuota}) // so the first crash follows an outcome
		}
		store.broken.Store(true)
		return llmtest.Say("ok")
	})
	cfg := agent.Config{Model: model, Store: store, Limits: policy.Limits{Tokens: 10_000}}
	result, err := newSession(t, cfg, "job").Run(t.Context(), prose(0, 1000))
	for i := 0; i < 20 && !strings.Contains(result.Error, "limit"); i++ {
		store.broken.Store(false)
		result, err = newSession(t, cfg, "job").Resume(t.Context())
	}
	requireLimit(t, err, "tokens")
	if billed := (len(model.Requests()) - 1) * sizeOf(lastStep(model)); billed > 10_000 || billed != result.Totals.Spend.Input {
		t.Errorf("%d were billed, and %d counted", billed, result.Totals.Spend.Input)
	}
}
