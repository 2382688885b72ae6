package history

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

// An Agent is the history of one log. That of a member which only joins the work
// of others, or which has not begun, has no model and no steps.
type Agent struct {
	team.AgentResult
	Model   string    `json:"model,omitempty"`
	Func    bool      `json:"func,omitempty"` // it is a Go function
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`  // or when it last wrote
	Spans   []Span    `json:"spans,omitempty"` // when it was at work

	// Its context as it now stands.
	Ledger   Ledger    `json:"ledger,omitzero"`
	Facts    []string  `json:"facts,omitempty"`
	Episodes []Episode `json:"episodes,omitempty"`

	Steps       []Step       `json:"steps,omitempty"`
	Compactions []Compaction `json:"compactions,omitempty"`
	Refetches   []Refetch    `json:"fetched_again,omitempty"`

	run    *Run
	atWork bool // its newest entry is no outcome
}

// A Step is a model call that was answered.
type Step struct {
	Pos   int             `json:"pos"` // of the reply
	Used  policy.Segments `json:"used"`
	Spend memory.Spend    `json:"spend"`
}

// An Episode stands in for what has left of the messages from one position to another.
type Episode struct {
	From   int    `json:"from"`
	To     int    `json:"to"`
	Tokens int    `json:"tokens"`           // of what has left
	Before int    `json:"before,omitempty"` // the message that it precedes in the prompt, if any
	Text   string `json:"text"`
}

// A Compaction says, by position, what became of each message of working memory.
type Compaction struct {
	memory.CompactionReport
	Why  string    `json:"why"` // its reason, in words
	Pos  int       `json:"pos"`
	Time time.Time `json:"time"`

	Removed   []int     `json:"removed,omitempty"`
	Shortened []int     `json:"shortened,omitempty"`
	Kept      []int     `json:"kept,omitempty"`
	Added     []Episode `json:"added,omitempty"`
}

// Agent reads the history of the agent at a path.
func (r *Run) Agent(ctx context.Context, path string) (*Agent, error) {
	result, err := r.find(path)
	if err != nil {
		return nil, err
	}
	f := r.newFold()
	a := &Agent{AgentResult: *result, run: r}
	again := refetches{calls: map[int]llm.ToolCall{}}
	for e, err := range memory.Entries(ctx, r.store, r.log(a.Path), 0) {
		before := f.view
		if err == nil {
			err = f.apply(&e)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the log of %s: %w", a.Path, err)
		}
		a.addTime(&e)
		switch {
		case isReply(&e):
			a.Steps = append(a.Steps, Step{Pos: e.Pos, Used: f.sent.Used, Spend: spendOf(&e)})
		case e.Kind == memory.KindRecord && e.Key == memory.StepKey:
			a.Func = true
		case isResult(&e):
			again.add(f, &e)
		case e.Kind == memory.KindCompaction:
			a.Compactions = append(a.Compactions, f.compaction(&before, &e))
		}
	}
	a.Refetches = again.list
	if f.view.Setup != nil {
		a.Model, a.Ledger, a.Episodes = f.view.Setup.Model.Name, f.ledger(), f.episodes(f.view.Episodes, nil)
	}
	for _, fact := range f.view.Facts {
		// As one text, since it may be the key that shows the value to be a password.
		a.Facts = append(a.Facts, f.redact(fact.Key+": "+fact.Value))
	}
	return a, nil
}

func (r *Run) find(path string) (*team.AgentResult, error) {
	if a := r.Result.Agent(path); a != nil {
		return a, nil
	}
	paths := make([]string, len(r.Agents))
	for i, a := range r.Agents {
		paths[i] = a.Path
	}
	return nil, suggest.Unknown("agent", path, paths)
}

func (f *fold) compaction(before *memory.View, e *memory.Entry) Compaction {
	c := Compaction{
		CompactionReport: e.Compaction.Report, Why: Why(e.Compaction.Report.Reason),
		Pos: e.Pos, Time: e.Time, Added: f.episodes(f.view.Episodes, before.Episodes),
	}
	after := map[int]*llm.Message{}
	for _, item := range slices.Concat(e.Compaction.Turns...) {
		after[item.Pos] = item.Message
	}
	for _, item := range slices.Concat(before.Turns...) {
		switch now := after[item.Pos]; {
		case item.Standing: // facts and peers' results only move up
			c.Kept = append(c.Kept, item.Pos)
		case now == nil:
			c.Removed = append(c.Removed, item.Pos)
		case !ReadsAlike(now, item.Message):
			c.Shortened = append(c.Shortened, item.Pos)
		default:
			c.Kept = append(c.Kept, item.Pos)
		}
	}
	return c
}

// ReadsAlike reports whether two forms of a message show a model the same.
func ReadsAlike(a, b *llm.Message) bool {
	return a.Text == b.Text && slices.Equal(a.Calls, b.Calls) && len(a.Images) == len(b.Images) && len(a.Files) == len(b.Files)
}

// episodes returns those that are not among the old ones.
func (f *fold) episodes(all, old []*memory.Episode) []Episode {
	var episodes []Episode
	for _, e := range all {
		if slices.Contains(old, e) {
			continue
		}
		episode := Episode{From: e.From, To: e.To, Tokens: e.Tokens, Text: f.redact(e.Message.Text)}
		if next := slices.IndexFunc(f.view.Turns, func(t memory.Turn) bool { return t[0].Pos >= e.Place }); next >= 0 {
			episode.Before = f.view.Turns[next][0].Pos
		}
		episodes = append(episodes, episode)
	}
	return episodes
}

// Peak returns the size of the agent's largest prompt.
func (a *Agent) Peak() int {
	peak := 0
	for _, step := range a.Steps {
		peak = max(peak, step.Used.Total())
	}
	return peak
}
