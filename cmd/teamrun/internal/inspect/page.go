package inspect

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/history"
)

const openingSize = 200

// A page lays out text. Whatever a model or a tool wrote is indented or on one
// line, so that it cannot pass for a heading.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(plain.Line(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) heading(format string, args ...any) {
	p.WriteString("\n")
	p.line(format, args...)
}

func (p *page) quote(text string) {
	for line := range strings.Lines(text) {
		p.WriteString("    " + strings.TrimSuffix(line, "\n") + "\n")
	}
}

func (p *page) opening(label, text string) {
	if text != "" {
		p.line("%s: %s", label, plain.Opening(text, openingSize))
	}
}

func (p *page) table(rows [][]string) {
	w := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = plain.Line(row[i])
		}
		fmt.Fprintln(w, "  "+strings.Join(row, "\t"))
	}
	_ = w.Flush() // a builder takes everything
}

func (p *page) overview(run *history.Run) {
	status := string(run.Status)
	if run.Status == memory.Running {
		status = "not ended (in progress, or its process died)"
	}
	p.line("Run %s: %s, started %s", run.RunID, status, run.Started.UTC().Format(time.RFC3339))
	if run.Turns == nil {
		p.opening("Task", run.Task)
		p.handoffs("", run.Handoffs)
		p.opening("Output", run.Output)
		p.opening("Error", run.Error)
	}
	p.line("Spent: %s", spent(run.Spend))
	p.opening("The conversation is with", run.Holder)
	for _, turn := range run.Turns {
		p.turn(turn)
	}

	p.heading("Agents")
	rows := [][]string{{"agent", "status", "steps", "compactions", "fetched again", "input", "cached", "output", "cost"}}
	var totals []memory.Totals
	for _, a := range run.Agents {
		t := a.Totals
		totals = append(totals, t)
		rows = append(rows, []string{a.Path, string(a.Status), plain.Number(t.Steps), plain.Number(t.Compactions), plain.Number(t.Refetches),
			plain.Number(t.Spend.Input), percent(t.Spend.Cached, t.Spend.Input), plain.Number(t.Spend.Output), cost(t.Spend)})
	}
	p.table(rows)
	for _, line := range history.Compactions(totals...) {
		p.line("%s", line)
	}
	for _, a := range run.Agents {
		p.opening("Error of "+a.Path, a.Error)
	}
	if len(run.Missing) > 0 {
		p.heading("Unfinished work")
	}
	for _, gap := range run.Missing {
		p.line("  %s: %s", gap.Path, gap.Status)
		p.opening("    Work", gap.Work)
		p.opening("    Error", gap.Error)
	}
}

func (p *page) turn(t team.Turn) {
	p.heading("Turn %d: %s, %s tokens", t.Number, t.Status, plain.Number(t.Spend.Total()))
	p.opening("  Message", t.Task)
	p.handoffs("  ", t.Handoffs)
	p.opening("  Answer from "+cmp.Or(t.Answerer, "the team"), t.Output)
	p.opening("  Error", t.Error)
}

func (p *page) handoffs(indent string, handoffs []team.Handoff) {
	for _, h := range handoffs {
		p.line("%sHandoff from %s to %s", indent, h.From, h.To)
		p.opening(indent+"  Note", h.Note)
	}
}

func (p *page) agent(a *history.Agent) {
	p.line("Agent %s: %s", a.Path, a.Status)
	p.opening("Output", a.Output)
	p.opening("Error", a.Error)
	if a.Status == memory.Omitted {
		p.line("It was left out, since its condition did not hold.")
	}
	if a.Func {
		p.line("It is a Go function.")
	}
	if a.Model == "" {
		p.line("It has made no model call of its own.")
		return
	}
	p.line("Model: %s", a.Model)
	p.line("Steps: %d, with a largest prompt of %s tokens", len(a.Steps), plain.Number(a.Peak()))
	p.line("Spent: %s", spent(a.Totals.Spend))
	p.ledger(a.Ledger)

	p.heading("Facts: %d", len(a.Facts))
	for _, fact := range a.Facts {
		p.quote(fact)
	}
	p.heading("Episodes: %d", len(a.Episodes))
	for _, e := range a.Episodes {
		place := "at the end"
		if e.Before > 0 {
			place = fmt.Sprintf("before #%d", e.Before)
		}
		p.line("  In place of %s tokens of #%d to #%d, shown %s", plain.Number(e.Tokens), e.From, e.To, place)
		p.quote(e.Text)
	}
	p.heading("Compactions: %d", len(a.Compactions))
	if len(a.Compactions) == 0 {
		return
	}
	p.compactions(a.Compactions)
	p.heading("Fetched again after being put aside: %d", len(a.Refetches))
	for _, r := range a.Refetches {
		p.line("  step %d called %s for #%d %s", r.Step, r.Tool, r.Of, r.Call)
	}
}

func (p *page) compactions(all []history.Compaction) {
	rows := [][]string{{"after step", "strategy", "before", "after", "removed", "shortened", "kept", "why"}}
	for _, c := range all {
		why := c.Why
		if c.Emergency {
			why += "; emergency truncation"
		} else if c.Summary {
			why += "; summarised"
		}
		rows = append(rows, []string{strconv.Itoa(c.Step), c.Strategy, plain.Number(c.Before), plain.Number(c.After),
			strconv.Itoa(len(c.Removed)), strconv.Itoa(len(c.Shortened)), strconv.Itoa(len(c.Kept)), why})
	}
	p.table(rows)
}

func (p *page) ledger(l history.Ledger) {
	p.heading("Ledger: window %s, output reserve %s, usable %s", plain.Number(l.Window), plain.Number(l.OutputReserve), plain.Number(l.Usable))
	row := func(name string, tokens int) {
		p.line("  %-14s %10s %8s", name, plain.Number(tokens), percent(tokens, l.Usable))
	}
	row("tool schemas", l.Used.ToolSchemas)
	row("system", l.Used.System)
	row("rules", l.Used.Rules)
	row("skills", l.Used.Skills)
	row("memory", l.Used.Memory)
	row("history", l.Used.History)
	row("tool outputs", l.Used.ToolOutputs)
	row("total", l.Used.Total())
}

func (p *page) request(r *history.Request) {
	p.line("Step %d of %s, sent to %s", r.Step, r.Agent, r.Model)
	p.ledger(r.Ledger)
	for _, tool := range r.Tools {
		p.heading("── tool definition: %s", tool.Name)
		p.quote(tool.Description)
		p.quote(string(tool.Schema))
	}
	for _, m := range r.Messages {
		switch {
		case m.IsError:
			p.heading("── error of %s", m.CallID)
		case m.Role == llm.Tool:
			p.heading("── result of %s", m.CallID)
		default:
			p.heading("── %s", m.Role)
		}
		p.message(m)
	}
	if r.Reply == nil {
		p.heading("══ no reply was logged")
		return
	}
	p.heading("══ reply: %s", spent(r.Spend))
	p.message(r.Reply)
}

func (p *page) message(m *llm.Message) {
	p.quote(m.Text)
	for _, image := range m.Images {
		p.line("  image: %s", image.MediaType)
	}
	for _, file := range m.Files {
		p.line("  file: %q", file.Name)
	}
	for _, citation := range m.Citations {
		p.line("  source: %q %q", citation.Title, citation.URL)
	}
	for _, call := range m.Calls {
		p.line("  call of %s (%s)", call.Name, call.ID)
		p.quote(call.Arguments)
	}
}

func spent(s memory.Spend) string {
	return fmt.Sprintf("%s tokens in (%s cached), %s out, cost %s", plain.Number(s.Input), percent(s.Cached, s.Input), plain.Number(s.Output), cost(s))
}

func percent(part, whole int) string { return policy.Percent(float64(part) / float64(max(whole, 1))) }

func cost(s memory.Spend) string {
	if s.Unpriced {
		return "unknown"
	}
	return plain.Dollars(s.Cost)
}
