// Package offline is a model made of fixed rules, for running a team with no key
// and no network.
//
// It understands nothing. It picks search patterns by the words of its role, its
// instructions and its task, calls the agent's real tools, and answers with the few
// lines that score highest, each quoted and cited as path:line. It also sends briefs
// to members, merges their results, hands a message to the role that has most of its
// words, checks a draft's citations, profiles a SQLite database and fills in a JSON schema.
//
// It knows the tools list_files, read_file, grep, delegate, handoff, list_tables,
// describe_table and query, and calls no other. Its cue words are English, and it
// samples a search that matches more than four pages of lines, and says so.
package offline

import (
	"cmp"
	"context"
	"strings"

	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
)

// Name is the model's name.
const Name = "offline"

const (
	defaultWindow   = 128_000
	summaryFindings = 3
	notice          = "No LLM was used: fixed rules picked and ranked what follows. Check it before you act on it."
)

// Config describes a [Model].
type Config struct {
	// Window is the context window that the model claims, in tokens: 128,000. It
	// works down to 4,096.
	Window int
}

// A Model answers from the request alone, so one value serves any number of agents.
type Model struct{ window int }

// New returns a model.
func New(cfg Config) *Model { return &Model{cmp.Or(cfg.Window, defaultWindow)} }

// Info describes the model. Its price is zero.
func (m *Model) Info() llm.Info { return llm.Info{Name: Name, Window: m.window, Price: &llm.Price{}} }

// Generate returns the next calls, the answer, or the summary that req asks for.
func (m *Model) Generate(ctx context.Context, req *llm.Request, onText func(string)) (*llm.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	counter := tokens.ForModel(m.Info())
	fits := func(text string) bool { return req.MaxOutput <= 0 || counter.Count(text) < req.MaxOutput }

	reply := &llm.Message{Role: llm.Assistant}
	if b := readBrief(req); req.TextOnly || strings.HasPrefix(b.system, phrase.Summariser) {
		reply.Text = summarise(req, fits)
	} else {
		w := resume(b, m.window)
		reply.Calls = w.advance()
		if reply.Calls != nil {
			reply.Text = w.notes()
		} else {
			reply.Text = w.answer(fits)
		}
	}
	if onText != nil {
		onText(reply.Text)
	}
	return &llm.Response{Message: reply, Usage: llm.Usage{Input: counter.Request(req), Output: counter.Message(reply)}, Stop: llm.StopEnd}, nil
}

// summarise returns the best findings so far. Progress needs no place in a summary:
// it travels in the newest reply, which no strategy folds.
func summarise(req *llm.Request, fits func(string) bool) string {
	var r report
	for _, m := range req.Messages {
		if m.Role != llm.Tool {
			r.add(parseReport(m.Text).findings...)
		}
	}
	if len(r.findings) == 0 {
		return "No LLM was used. The rules have found nothing in this part."
	}
	r.trim(summaryFindings)
	return r.within(fits, func() string { return "No LLM was used. The best findings so far:\n" + r.String() })
}
