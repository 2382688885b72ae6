// Package replay plays recorded conversations through a real agent under every
// strategy, and compares what each would have cost and kept. It calls no model:
// replies and tool results are the recorded ones, and summaries are stand-ins.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy"
)

// DefaultWindow is that of a model which states none.
const DefaultWindow = 128_000

// tokensPriced is the number of tokens that a price is for.
const tokensPriced = 1e6

// enoughServed is the share of the uses that a strategy must serve to be recommended.
const enoughServed = 0.95

// Options configure a comparison.
type Options struct {
	// Model gives the window, the tokenizer and the prices. Its window is [DefaultWindow]
	// by default. Without a price, cached input costs a tenth of other input, and
	// output six times as much.
	Model llm.Info
}

// A Comparison is how each strategy did on the same sessions.
type Comparison struct {
	Model    string `json:"model,omitempty"`
	Window   int    `json:"window"`
	Usable   int    `json:"usable"`
	Sessions int    `json:"sessions"`

	Unmanaged  Score   `json:"unmanaged"`
	Strategies []Score `json:"strategies"` // the cheapest first
	// Best is the cheapest strategy that serves enough, if any does.
	Best    string    `json:"best,omitempty"`
	LeftOut []LeftOut `json:"left_out,omitempty"`
	Note    string    `json:"note"`
}

// A Score sums up the sessions under one strategy.
type Score struct {
	Strategy    string `json:"strategy"`
	Steps       int    `json:"steps"`
	Peak        int    `json:"peak_prompt"`
	Compactions int    `json:"compactions"`
	Summaries   int    `json:"summaries"`
	Emergencies int    `json:"emergency_truncated"` // sessions that needed an emergency truncation

	Input  int `json:"input_tokens"`
	Cached int `json:"cached_tokens"`
	// Bill is what all input and the output of summaries and re-reads cost, in uncached
	// input tokens. The steps' own output is the same under every strategy, and is left out.
	Bill    int      `json:"bill"`
	Dollars *float64 `json:"cost_usd"` // the same at the model's prices, if they are known

	Served    Served `json:"served"`     // of results and the user's words
	ServedOwn Served `json:"served_own"` // of what the model had written
	Rereads   int    `json:"rereads"`    // calls repeated for text that a prompt lacked

	Overflows []Overflow `json:"overflows,omitempty"`

	cost float64
}

// Served counts the times that a reply used earlier text, and those at which its prompt still showed the text.
type Served struct {
	Uses  int `json:"uses"`
	Shown int `json:"shown"`
}

func (s *Served) add(more Served) {
	s.Uses += more.Uses
	s.Shown += more.Shown
}

func (s Served) share() float64 {
	if s.Uses == 0 {
		return 1
	}
	return float64(s.Shown) / float64(s.Uses)
}

// An Overflow is the first step of a session whose prompt is too large for the model.
type Overflow struct {
	Session string `json:"session"`
	Step    int    `json:"step"`
}

// A LeftOut is a session that is in no score, because a strategy could not make it fit.
type LeftOut struct {
	Session string `json:"session"`
	Reason  string `json:"reason"`
}

// Compare plays each conversation under every strategy and with management off.
func Compare(ctx context.Context, conversations []Conversation, o Options) (*Comparison, error) {
	model := o.Model
	model.Name, model.Window = cmp.Or(model.Name, "the model"), cmp.Or(model.Window, DefaultWindow)
	budget, err := policy.Config{}.Budget(model)
	if err != nil {
		return nil, err
	}
	var scripts []*script
	for _, c := range conversations {
		scripts = append(scripts, c.scripts...)
	}
	if len(scripts) == 0 {
		return nil, errors.New("there is no conversation to replay")
	}
	strategies := append([]string{policy.Off}, policy.Strategies()...)
	trials, err := playAll(ctx, scripts, strategies, model)
	if err != nil {
		return nil, err
	}

	c := &Comparison{Model: o.Model.Name, Window: model.Window, Usable: budget.Usable, Note: note}
	totals := make([]Score, len(strategies))
	for i, row := range trials {
		if at := slices.IndexFunc(row, func(t trial) bool { return t.unfit != nil }); at >= 0 {
			c.LeftOut = append(c.LeftOut, LeftOut{scripts[i].name, row[at].unfit.Error()})
			continue
		}
		c.Sessions++
		for j, t := range row {
			totals[j].add(t.score, model)
		}
	}
	if c.Sessions == 0 {
		return nil, fmt.Errorf("%s: %s", c.LeftOut[0].Session, c.LeftOut[0].Reason)
	}
	c.Unmanaged, c.Strategies = totals[0], totals[1:]
	slices.SortStableFunc(c.Strategies, func(a, b Score) int { return a.Bill - b.Bill })
	if at := slices.IndexFunc(c.Strategies, func(s Score) bool { return s.Served.share() >= enoughServed }); at >= 0 {
		c.Best = c.Strategies[at].Strategy
	}
	return c, nil
}

// A trial is one script under one strategy.
type trial struct {
	score Score
	unfit *policy.FitError
}

func playAll(ctx context.Context, scripts []*script, strategies []string, model llm.Info) ([][]trial, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	trials := make([][]trial, len(scripts))
	for i, s := range scripts {
		trials[i] = make([]trial, len(strategies))
		borrowings := s.borrowings()
		for j, strategy := range strategies {
			group.Go(func() (err error) {
				t := &trials[i][j]
				t.score, err = play(ctx, s, borrowings, model, strategy)
				if err == nil || errors.As(err, &t.unfit) {
					return nil
				}
				return fmt.Errorf("playing %s under %s: %w", s.name, strategy, err)
			})
		}
	}
	return trials, group.Wait()
}

func (s *Score) add(t Score, model llm.Info) {
	s.Strategy, s.Peak = t.Strategy, max(s.Peak, t.Peak)
	s.Steps += t.Steps
	s.Compactions += t.Compactions
	s.Summaries += t.Summaries
	s.Emergencies += t.Emergencies
	s.Input += t.Input
	s.Cached += t.Cached
	s.Served.add(t.Served)
	s.ServedOwn.add(t.ServedOwn)
	s.Rereads += t.Rereads
	s.Overflows = append(s.Overflows, t.Overflows...)
	s.cost += t.cost

	price := priceOf(model)
	s.Bill = int(math.Round(s.cost * tokensPriced / price.Input))
	if price == model.Price {
		s.Dollars = new(s.cost)
	}
}

// priceOf returns a model's prices, or the usual proportions if it has none or is free.
func priceOf(model llm.Info) *llm.Price {
	if model.Price != nil && model.Price.Input > 0 {
		return model.Price
	}
	return &llm.Price{Input: 1, Cached: 0.1, Output: 6}
}
