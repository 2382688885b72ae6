// Support is a help desk that keeps all that it knows in one SQLite file, so it may be killed
// at any time. It belongs behind a gateway that signs people in and sets X-Customer or X-Manager.
package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/openai"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin"
)

type refund struct {
	Order   string `json:"order"`
	Dollars uint   `json:"dollars"`
}

func newDesk(model llm.Model, store memory.Store) (*team.AgentTeam, error) {
	pay := tools.New("refund", "Refund an order.", func(ctx context.Context, r refund) (string, error) {
		log.Printf("paid $%d to %q for %q", r.Dollars, tools.Labels(ctx)["customer"], r.Order)
		return "Refunded.", nil
	})
	pay.ApproveIf = tools.If(func(_ context.Context, r refund) bool { return r.Dollars <= 100 })
	pay.WaitsFor = "manager"
	return team.New(team.Config{Model: model, Store: store, Members: []team.Member{
		{Role: "triage", Instructions: "Hand the customer to whoever can help.", Handoffs: []string{"billing", "tech"}},
		{Role: "billing", Instructions: "Handle invoices and refunds.", OnCall: true, Handoffs: []string{"triage"}, Tools: []tools.Tool{pay, builtin.AskUser()}},
		{Role: "tech", Instructions: "Solve technical problems.", OnCall: true, Handoffs: []string{"triage"}, Tools: []tools.Tool{builtin.AskUser()}},
	}})
}

// route serves one kind of person, whom the gateway names in a header.
func route[In any](header string, do func(ctx context.Context, who string, in In) (*team.Result, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		if r.Header.Get(header) == "" || json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&in) != nil {
			http.Error(w, "send "+header+" and a JSON body", http.StatusBadRequest)
			return
		}
		result, err := do(r.Context(), r.Header.Get(header), in)
		if err != nil && (result == nil || result.Status != memory.Paused) {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(reply{result.Answers(), result.Approvals}) // the client may have gone
	}
}

type reply struct {
	Answers []string          `json:"answers"`
	Waiting []memory.Approval `json:"waiting"` // questions for the customer, and refunds for a manager
}

type verdict struct {
	Call    memory.Approval `json:"call"`
	Approve bool            `json:"approve"`
}

func routes(desk *team.AgentTeam) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /chat", route("X-Customer", func(ctx context.Context, customer, text string) (*team.Result, error) {
		return desk.Do(ctx, team.Request{RunID: customer, Session: true, Task: text, Labels: map[string]string{"customer": customer}})
	}))
	mux.Handle("POST /decide", route("X-Manager", func(ctx context.Context, _ string, v verdict) (*team.Result, error) {
		if err := desk.Decide(ctx, v.Call, agent.Decision{Approve: v.Approve}); err != nil {
			return nil, err
		}
		return desk.Resume(ctx, v.Call.Log.Run)
	}))
	return mux
}

func main() {
	model := must(openai.New("gpt-5.6-terra"))
	store := must(sqlite.Open(context.Background(), "support.db"))
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", routes(must(newDesk(model, store))))) //nolint:gosec // the gateway has the timeouts
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
