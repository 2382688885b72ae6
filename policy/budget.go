package policy

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
)

// Segments divides a prompt, or its budget, in tokens.
type Segments struct {
	System      int `json:"system"` // instructions
	Rules       int `json:"rules"`
	Skills      int `json:"skills"`
	Memory      int `json:"memory"` // facts
	ToolSchemas int `json:"tool_schemas"`
	ToolOutputs int `json:"tool_outputs"` // the results of calls
	History     int `json:"history"`      // the task, episodes and turns; in a budget, whatever the others leave
	Buffer      int `json:"buffer"`       // a margin for error that no prompt may use
}

type segment struct {
	name   string
	tokens int
}

func (s Segments) list() []segment {
	return []segment{
		{"system", s.System}, {"rules", s.Rules}, {"skills", s.Skills}, {"memory", s.Memory},
		{"tool schemas", s.ToolSchemas}, {"tool outputs", s.ToolOutputs}, {"history", s.History}, {"buffer", s.Buffer},
	}
}

// Total returns the sum of the segments.
func (s Segments) Total() int {
	return s.System + s.Rules + s.Skills + s.Memory + s.ToolSchemas + s.ToolOutputs + s.History + s.Buffer
}

// String lists the segments that are not empty.
func (s Segments) String() string {
	var parts []string
	for _, seg := range s.list() {
		if seg.tokens != 0 {
			parts = append(parts, seg.name+" "+plain.Number(seg.tokens))
		}
	}
	return strings.Join(parts, ", ")
}

func (s Segments) check() error {
	if s.History != 0 {
		return errors.New("the history segment is what the others leave, and cannot be set")
	}
	for _, seg := range s.list() {
		if seg.tokens < 0 {
			return notNegative("the "+seg.name+" segment", seg.tokens)
		}
	}
	return nil
}

const (
	defaultResultTokens = 12000
	repliesPerBudget    = 4 // the results of so many replies fit in any prompt
)

// A Budget divides a model's window.
type Budget struct {
	Window        int      `json:"window"`
	OutputReserve int      `json:"output_reserve"`
	Usable        int      `json:"usable"` // for the prompt
	Segments      Segments `json:"segments"`
	ToolResult    int      `json:"tool_result"` // the cap on the results of one reply's calls
}

// Budget divides a model's window as c says. Default segments shrink in
// proportion when they would take more than half of a small window.
func (c Config) Budget(model llm.Info) (Budget, error) {
	b := Budget{Window: model.Window, OutputReserve: cmp.Or(c.OutputReserve, defaultReserve(model))}
	if model.MaxOutput > 0 {
		b.OutputReserve = min(b.OutputReserve, model.MaxOutput)
	}
	b.Usable = model.Window - b.OutputReserve
	if model.MaxInput > 0 {
		b.Usable = min(b.Usable, model.MaxInput)
	}
	if b.Usable <= 0 {
		return b, fmt.Errorf("the window of %s is %s tokens, and the output reserve of %s leaves none for a prompt",
			model.Name, plain.Number(model.Window), plain.Number(b.OutputReserve))
	}

	defaults := Segments{System: 2000, Rules: 500, Skills: 500, Memory: 1000, ToolSchemas: 2000, ToolOutputs: 20000, Buffer: 1000}
	scale := min(1, float64(b.Usable)/float64(2*defaults.Total()))
	size := func(custom, standard int) int { return cmp.Or(custom, int(scale*float64(standard))) }
	b.Segments = Segments{
		System:      size(c.Segments.System, defaults.System),
		Rules:       size(c.Segments.Rules, defaults.Rules),
		Skills:      size(c.Segments.Skills, defaults.Skills),
		Memory:      size(c.Segments.Memory, defaults.Memory),
		ToolSchemas: size(c.Segments.ToolSchemas, defaults.ToolSchemas),
		ToolOutputs: size(c.Segments.ToolOutputs, defaults.ToolOutputs),
		Buffer:      size(c.Segments.Buffer, defaults.Buffer),
	}
	if b.Segments.Total() > b.Usable {
		return b, fmt.Errorf("the segments (%v) come to more than the %s usable tokens of %s", b.Segments, plain.Number(b.Usable), model.Name)
	}
	b.Segments.History = b.Usable - b.Segments.Total()
	b.ToolResult = min(cmp.Or(c.ToolResultTokens, defaultResultTokens), b.Usable/repliesPerBudget, cmp.Or(c.Segments.ToolOutputs, b.Usable))
	return b, nil
}

func defaultReserve(model llm.Info) int {
	reserve := 16384
	switch {
	case model.Reasons:
		reserve = 32768
	case model.MaxOutput == 0:
		reserve = 8192 // a cap that hardly any server refuses
	}
	return min(reserve, model.Window/4)
}

// A FitError says that a request cannot be made to fit. Nothing was sent.
type FitError struct {
	Model  string
	Limit  int      // the most that a prompt may have
	Pinned int      // what has to stay verbatim
	Used   Segments // the request as it stood
}

func (e *FitError) Error() string {
	rest := ""
	if e.Pinned <= e.Limit {
		rest = ", which leaves too little to work in"
	}
	return fmt.Sprintf("the request does not fit %s: a prompt may have %s tokens, and %s must stay verbatim%s (%v); "+
		"shorten the instructions, the task or the tools, or use a larger window",
		e.Model, plain.Number(e.Limit), plain.Number(e.Pinned), rest, e.Used)
}

// Unwrap returns [llm.ErrOverflow].
func (e *FitError) Unwrap() error { return llm.ErrOverflow }
