package offline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/lazy"
	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/llm"
)

const (
	briefsAtOnce = 4 // their results share one cap
	maxBriefs    = 40
	briefWidth   = 600
	maxChecks    = 6
)

var (
	roleLine = lazy.Regexp(`(?m)^- (.+?):(?: .*|$)`)
	citation = lazy.Regexp(`[\pL\d_./-]+\.\pL\w*:\d+`)
)

// delegate passes the question to each role that the tool's description lists.
func (w *work) delegate(round int, last []exchange) (calls []llm.ToolCall) {
	for _, e := range last {
		if e.text != phrase.MovedAnswer {
			w.merge(e.args.Role, e.text)
		}
	}
	for _, answer := range w.answers {
		w.merge(answer.title, answer.text)
	}
	roles := roleLine().FindAllStringSubmatch(w.tool("delegate").Description, -1)
	if len(roles) > maxBriefs {
		w.remark(fmt.Sprintf("Only the first %d of %d members were asked.", maxBriefs, len(roles)))
		roles = roles[:maxBriefs]
	}
	roles = roles[min(round*briefsAtOnce, len(roles)):]
	for _, role := range roles[:min(briefsAtOnce, len(roles))] {
		calls = append(calls, call("delegate", arguments{Role: role[1], Brief: excerpt(w.question(), 0, briefWidth)})...)
	}
	w.doing = "Sending briefs."
	return calls
}

// merge takes in another agent's result. One that is not a report, such as a failure
// or an LLM's prose, is quoted.
func (w *work) merge(author, text string) {
	theirs := parseReport(text)
	w.add(theirs.findings...)
	for _, remark := range theirs.remarks {
		w.remark(remark)
	}
	switch {
	case strings.HasPrefix(text, nothingFound):
		w.remark(author + " found nothing.")
	case text != "" && len(theirs.findings) == 0:
		w.remark(author + ": " + text)
	}
}

// review approves a draft unless it is empty, lacks the citations that were asked
// for, or cites a line that is not there. It takes one round, so the draft is still in view.
func (w *work) review(round int, last []exchange) (calls []llm.ToolCall) {
	var text strings.Builder
	if at := slices.IndexFunc(w.inputs, func(s section) bool { return strings.HasPrefix(s.title, phrase.Draft) }); at >= 0 {
		for _, s := range w.inputs[at:] { // the draft's own headings make sections too
			text.WriteString(s.text + "\n")
		}
	}
	draft := text.String()
	cited := parseReport(draft).findings
	if cited == nil {
		for _, where := range citation().FindAllString(strings.Join(wholeLines(draft), "\n"), -1) {
			cited = append(cited, finding{where: where})
		}
	}
	if round == 0 && w.has("read_file") {
		for _, f := range cited {
			if path, line := f.cites(); line > 0 && len(calls) < maxChecks {
				calls = append(calls, call("read_file", arguments{Path: path, Offset: line, Limit: 1})...)
			}
		}
		w.doing = "Checking the draft's citations."
		if calls != nil {
			return calls
		}
	}

	for _, e := range last {
		if e.failed || strings.HasPrefix(e.text, "[no lines") || strings.HasPrefix(e.text, "[the file is empty") {
			w.remark(fmt.Sprintf("%s:%d does not exist; correct that citation.", e.args.Path, e.args.Offset))
		}
	}
	switch {
	case strings.TrimSpace(draft) == "":
		w.remark("There is no draft.")
	case cited == nil && !strings.HasPrefix(draft, nothingFound) && mentions(w.instructions()+w.constraints+w.task, "cite citation") > 0:
		w.remark("The draft cites no line; give each claim as path:line.")
	}
	w.approved = len(w.remarks) == 0
	if w.approved {
		w.remark(fmt.Sprintf("The draft has %d citations. %d were looked up, and exist. Its claims were not judged.", len(cited), len(last)))
	}
	return nil
}
