package team_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

func verifyNoLeak(t *testing.T) {
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, before) })
}

func newTeam(t testing.TB, cfg team.Config) *team.AgentTeam {
	t.Helper()
	built, err := team.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return built
}

func run(t testing.TB, cfg team.Config) *team.Result {
	t.Helper()
	result, err := newTeam(t, cfg).Run(t.Context(), "Do the work.")
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func members(roles ...string) (all []team.Member) {
	for _, role := range roles {
		all = append(all, team.Member{Role: role})
	}
	return all
}

func numbered(n int, member team.Member) (all []team.Member) {
	for i := range n {
		member.Role = fmt.Sprint("m", i)
		all = append(all, member)
	}
	return all
}

var roleLine = regexp.MustCompile(`Your role: (.*)`)

func roleOf(req *llm.Request) string { return roleLine.FindStringSubmatch(llmtest.Text(req))[1] }

// replies counts the model's turns that the request shows.
func replies(req *llm.Request) (n int) {
	for _, m := range req.Messages {
		if m.Role == llm.Assistant {
			n++
		}
	}
	return n
}

type script map[string]func(ctx context.Context, req *llm.Request) llmtest.Reply

// model answers by role. A role with no script answers "ROLE result".
func (s script) model() *llmtest.Model {
	return llmtest.Respond(func(ctx context.Context, req *llm.Request) llmtest.Reply {
		if req.TextOnly {
			return llmtest.Say("- Read some pages.")
		}
		if respond := s[roleOf(req)]; respond != nil {
			return respond(ctx, req)
		}
		return llmtest.Say(roleOf(req) + " result")
	})
}

// play gives the replies in turn, by what the request shows, and then the last for ever.
func play(all ...llmtest.Reply) func(context.Context, *llm.Request) llmtest.Reply {
	return func(_ context.Context, req *llm.Request) llmtest.Reply { return all[min(replies(req), len(all)-1)] }
}

func hang(ctx context.Context, _ *llm.Request) llmtest.Reply {
	<-ctx.Done()
	return llmtest.Fail(ctx.Err())
}

var outOfQuota = llmtest.Fail(&llm.Error{Kind: llm.ErrQuota, Message: "pay up"})

// send delegates to roles, each with the brief "Brief for ROLE.".
func send(roles ...string) (reply llmtest.Reply) {
	for _, role := range roles {
		reply.Calls = append(reply.Calls, llm.ToolCall{Name: "delegate", Arguments: fmt.Sprintf(`{"role":%q,"brief":"Brief for %s."}`, role, role)})
	}
	return reply
}

type numberArgs struct {
	N int `json:"n,omitempty"`
}

func tool(name string, do func(n int) string) []tools.Tool {
	return []tools.Tool{tools.New(name, "", func(_ context.Context, args numberArgs) (string, error) { return do(args.N), nil })}
}

func filler(tokens int) string {
	return strings.Repeat("The quick brown fox jumps over the lazy dog. ", tokens/10)
}

// seenBy returns the text of each request that a role made.
func seenBy(model *llmtest.Model, role string) (texts []string) {
	for _, req := range model.Requests() {
		if roleOf(req) == role {
			texts = append(texts, llmtest.Text(req))
		}
	}
	return texts
}

func lastSeenBy(model *llmtest.Model, role string) string {
	texts := seenBy(model, role)
	return texts[len(texts)-1]
}

func statuses(result *team.Result) string {
	var parts []string
	for _, a := range result.Agents {
		parts = append(parts, a.Path+":"+string(a.Status))
	}
	return strings.Join(parts, " ")
}

func requireStatuses(t *testing.T, result *team.Result, run memory.Status, agents string) {
	t.Helper()
	if result.Status != run || statuses(result) != agents {
		t.Fatalf("the run is %s (%s) with\n%s\nwant %s with\n%s", result.Status, result.Error, statuses(result), run, agents)
	}
}

func requireContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func requireLacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q should not be in:\n%.3000s", part, text)
		}
	}
}
