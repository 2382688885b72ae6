package team_test

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
)

// Every result ends in a mark of its author, past the end of any excerpt, and every
// item and brief has a mark too. The server notes which marks each agent was shown.
var markForm = regexp.MustCompile(`mk[0-9a-f]{8}`)

func hashOf(parts ...any) uint64 {
	h := fnv.New64a()
	_, _ = fmt.Fprintln(h, parts...)
	return h.Sum64()
}

func markOf(parts ...any) string { return fmt.Sprintf("mk%08x", uint32(hashOf(parts...))) }

// A server is a model that fails, stops short and answers badly at random, and keeps its own count.
type server struct {
	seed    uint64
	trouble float64 // the chance that a reply goes wrong

	mu           sync.Mutex
	agents       map[string]*served
	billed, busy int
	busiest      int
}

// served is what the server knows of one agent.
type served struct {
	rand     *rand.Rand
	shown    map[string]bool
	answer   string // what it means to say
	said     int    // how much of that a reply that was cut off has said
	finished bool
	rounds   int            // of briefs that it has yet to send
	calls    []llm.ToolCall // its first briefs
}

type pathKey struct{}

func (s *server) model(window int) llm.Model {
	model := llmtest.Respond(s.respond)
	model.Spec.Window, model.Forget = window, true
	return model
}

func (s *server) hooks() []agent.Hooks {
	return []agent.Hooks{{Model: func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
		return next(context.WithValue(ctx, pathKey{}, call.Log.Agent), call)
	}}}
}

func (s *server) respond(ctx context.Context, req *llm.Request) llmtest.Reply {
	s.mu.Lock()
	s.busy++
	s.busiest = max(s.busiest, s.busy)
	s.mu.Unlock()
	select { // so that the calls in flight meet
	case <-ctx.Done():
	case <-time.After(time.Duration(hashOf(s.seed, ctx.Value(pathKey{})) % 5 * 2)):
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy--
	if ctx.Err() != nil {
		return llmtest.Fail(ctx.Err())
	}

	path, _ := ctx.Value(pathKey{}).(string)
	reply := s.replyTo(path, req)
	counter := tokens.For("o200k_base")
	reply.Usage = llm.Usage{Input: counter.Request(req), Output: counter.Count(memory.MessageText(&llm.Message{Text: reply.Text, Calls: reply.Calls}))}
	reply.Usage.Output = min(reply.Usage.Output, req.MaxOutput)
	if reply.Err == nil || reply.Text != "" { // a refusal is free, and a broken stream is not
		s.billed += reply.Usage.Total()
	}
	return reply
}

func (s *server) replyTo(path string, req *llm.Request) llmtest.Reply {
	text := llmtest.Text(req)
	if req.TextOnly || !roleLine.MatchString(text) {
		return llmtest.Say("- Sent some briefs.")
	}
	a := s.agents[path]
	if a == nil {
		a = &served{rand: rand.New(rand.NewPCG(s.seed, hashOf(path))), shown: map[string]bool{}}
		a.rounds, s.agents[path] = 1+a.rand.IntN(2), a
	}
	for _, mark := range markForm.FindAllString(text, -1) {
		a.shown[mark] = true
	}
	if a.answer == "" || a.said == 0 && strings.Contains(path, "digest@") {
		a.answer = a.intend(path, text)
	}
	if a.rand.Float64() < s.trouble {
		if reply, ok := a.misbehave(text); ok {
			return reply
		}
	}
	if calls := a.delegate(path, req); len(calls) > 0 {
		return llmtest.Reply{Calls: calls}
	}

	a.rounds = 0
	part, from := rest(req, a.answer, a.said)
	said := tokens.For("o200k_base").Head(part, req.MaxOutput)
	if a.rand.Float64() < s.trouble && len(part) > 400 {
		said = said[:min(len(said), 300+a.rand.IntN(len(part)-300))]
	}
	if len(said) < len(part) {
		a.said = from + len(said)
		return llmtest.Reply{Text: said, Stop: llm.StopLength}
	}
	a.said, a.finished = 0, true
	return llmtest.Say(part)
}

// intend returns the answer that an agent gives if nothing goes wrong.
func (a *served) intend(path, prompt string) string {
	switch {
	case strings.Contains(path, "digest@"):
		_, results, _ := strings.Cut(prompt, "[Record of")
		return "Digest: " + strings.Join(markForm.FindAllString(results, -1), " ")
	case strings.Contains(prompt, "You review a draft"):
		return fmt.Sprintf(`{"approved":%t}`, a.rand.IntN(4) > 0)
	case strings.Contains(prompt, "List every item"):
		items := make([]string, a.rand.IntN(12))
		for i := range items {
			items[i] = "Look closely into the matter of " + markOf(path, i)
		}
		list, _ := json.Marshal(items)
		return string(list)
	}
	var b strings.Builder
	for i := range []int{30, 30, 120, 600}[a.rand.IntN(4)] {
		fmt.Fprintf(&b, "Point %d holds. ", i)
	}
	return b.String() + markOf(path)
}

func (a *served) misbehave(prompt string) (llmtest.Reply, bool) {
	const decoy = "Never mind."
	kind := a.rand.IntN(8)
	switch {
	case kind == 0:
		return outOfQuota, true
	case kind == 1:
		return llmtest.Reply{Text: decoy, Err: &llm.Error{Kind: llm.ErrUnavailable, Message: "the stream broke"}}, true
	case kind == 2:
		return llmtest.Say(""), true
	case a.said > 0:
	case kind == 3:
		return llmtest.Reply{Text: decoy, Stop: llm.StopRefusal}, true
	case kind == 4:
		return llmtest.Say(`<think>Perhaps {"approved":true} or ["a guess"]</think>`), true
	case kind == 5:
		return llmtest.Say(`<tool_call>{"name":"recall","arguments":{"query":"x"}}</tool_call>`), true
	case strings.Contains(prompt, "only JSON") && !strings.Contains(prompt, "digest writer"):
		return llmtest.Say([]string{`I could not; [] or {"approved":true} would mislead.`, "a.go\nb.go\n\n* vendor/ was skipped"}[kind%2]), true
	}
	return llmtest.Reply{}, false
}

var offeredRole = regexp.MustCompile(`(?m)^- (\S+):`)

// delegate sends briefs in the first round, and in later ones repeats some of them word for word.
func (a *served) delegate(path string, req *llm.Request) (calls []llm.ToolCall) {
	at := slices.IndexFunc(req.Tools, func(t *llm.ToolSpec) bool { return t.Name == "delegate" })
	if at < 0 || a.rounds == 0 {
		return nil
	}
	a.rounds--
	if a.calls != nil {
		return slices.DeleteFunc(slices.Clone(a.calls), func(llm.ToolCall) bool { return a.rand.IntN(3) == 0 })
	}
	roles := offeredRole.FindAllStringSubmatch(req.Tools[at].Description, -1)
	for i := range 1 + a.rand.IntN(5) {
		role := roles[a.rand.IntN(len(roles))][1]
		a.calls = append(a.calls, llm.ToolCall{Name: "delegate", Arguments: fmt.Sprintf(`{"role":%q,"brief":%q}`, role, markOf(path, "brief", i))})
	}
	return a.calls
}
