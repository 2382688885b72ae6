package remote_test

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/shop"
	"github.com/agentteam/agentteam/team/remote"
	"github.com/agentteam/agentteam/team/runs"
	"github.com/agentteam/agentteam/team/serve"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A supplier is another team, served over A2A.
type supplier struct {
	*runs.Manager
	store memory.Store
	url   string
}

func newSupplier(t *testing.T, cfg serve.Config, called func(context.Context, string) error) supplier {
	s := supplier{store: memory.NewInMemory()}
	s.Manager = must(runs.New(runs.Config{Team: must(team.New(shop.Config(s.store, called))), Name: "shop"}))
	cfg.Auth = serve.Bearer("sesame", serve.Caller{})
	server := httptest.NewServer(must(serve.New(s.Manager, cfg)))
	t.Cleanup(server.Close)
	t.Cleanup(s.Close)
	s.url = server.URL
	return s
}

func atOnce(context.Context, string) error { return nil }

func customerOf(url string) *team.AgentTeam {
	shopper, err := remote.Agent(remote.Config{URL: url, Token: llm.NewSecret("sesame")})
	members := []team.Member{
		{Role: "finder"},
		{Role: "shop", Needs: []string{"finder"}, Func: shopper},
	}
	return must(team.New(team.Config{Model: llmtest.New(llmtest.Say("It is order-7.")), Store: memory.NewInMemory(), Members: must(members, err)}))
}

func TestARemoteTaskIsTakenUpAgainAfterItsApproval(t *testing.T) {
	s := newSupplier(t, serve.Config{}, atOnce)
	customer := customerOf(s.url)
	result, err := customer.Run(t.Context(), "Get me a refund")
	if !errors.Is(err, team.ErrPaused) || !strings.Contains(result.Agent("shop").Error, "clerk asks to call pay") {
		t.Fatalf("%v: %+v", err, result)
	}
	theirs := must(s.store.Runs(t.Context()))[0]
	if err := s.Decide(t.Context(), theirs, "clerk@1.1", agent.Decision{Approve: true}); err != nil {
		t.Fatal(err)
	}
	result, err = customer.Resume(t.Context(), result.RunID)
	if err != nil || result.Output != "About order-7: map[dollars:5] paid" || len(must(s.store.Runs(t.Context()))) != 1 {
		t.Errorf("%v: %+v", err, result)
	}
}

func TestStoppingTheRunCancelsTheRemoteTask(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	s := newSupplier(t, serve.Config{}, func(ctx context.Context, _ string) error {
		<-ctx.Done()
		return ctx.Err()
	})
	requests := 0
	shopper := must(remote.Agent(remote.Config{URL: s.url, Token: llm.NewSecret("sesame"), Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		requests++
		if requests == 4 { // the card, the list, the message, and then the first poll
			stop()
		}
		return http.DefaultTransport.RoundTrip(r)
	})}))
	_, err := must(team.New(team.Config{Members: []team.Member{{Role: "shop", Func: shopper}}})).Run(ctx, "order-7")
	if theirs := must(s.Get(t.Context(), must(s.store.Runs(t.Context()))[0])); !errors.Is(err, context.Canceled) || !theirs.Cancelled {
		t.Errorf("%v: %+v", err, theirs)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestNothingGoesToAnotherHostThatTheCardNames(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was reached") }))
	defer other.Close()
	_, err := customerOf(newSupplier(t, serve.Config{URL: other.URL}, atOnce).url).Run(t.Context(), "Go")
	if err == nil || !strings.Contains(err.Error(), "not its own address") {
		t.Error(err)
	}
}

// echo is an agent on the A2A library's own handler, which answers in fragments.
type echo struct{ a2asrv.AgentExecutor }

func (echo) Execute(_ context.Context, c *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		first := a2a.NewArtifactEvent(c, a2a.NewTextPart("You sa"))
		for _, event := range []a2a.Event{
			a2a.NewSubmittedTask(c, c.Message), first,
			a2a.NewArtifactUpdateEvent(c, first.Artifact.ID, a2a.NewTextPart("id: "+c.Message.Parts[0].Text())),
			a2a.NewStatusUpdateEvent(c, a2a.TaskStateCompleted, nil),
		} {
			if !yield(event, nil) {
				return
			}
		}
	}
}

func TestAnAgentOnTheOfficialLibrary(t *testing.T) {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()
	mux.Handle("/rpc", a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(echo{})))
	mux.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(&a2a.AgentCard{
		Name: "echo", SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(server.URL+"/rpc", a2a.TransportProtocolJSONRPC)},
	}))
	result, err := customerOf(server.URL).Run(t.Context(), "Go")
	if err != nil || result.Output != "You said: Go\n\n## Result of finder\n\nIt is order-7." {
		t.Errorf("%v: %q", err, result.Output)
	}
}
