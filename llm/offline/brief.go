package offline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/lazy"
	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/llm"
)

var (
	noteOpenings = []string{phrase.Record, phrase.Facts, phrase.Repeating, phrase.Unusable}
	digestTask   = lazy.Regexp(`^` + regexp.QuoteMeta(phrase.Digest) + `(\d+)`)
	pathLike     = lazy.Regexp(`(?:[\pL\d_.-]+/)*[\pL\d_-][\pL\d_.-]+\.[a-z][a-z\d]{0,5}\b|(?:[\pL\d_.-]+/)+\B`)
)

// A brief is what a request asks, and what has happened since it was asked.
type brief struct {
	system, role, objective, constraints, task, item string

	tools   []*llm.ToolSpec
	inputs  []section      // other agents' results
	answers []section      // those that came after the newest reply
	since   []*llm.Message // the replies and results after the newest user message
	records string         // what stands in for folded turns, if no reply is left at all
}

type section struct{ title, text string }

func readBrief(req *llm.Request) *brief {
	b := &brief{tools: req.Tools}
	asked, replied := false, false
	for _, m := range req.Messages {
		begins := func(opening string) bool { return strings.HasPrefix(m.Text, opening) }
		switch {
		case m.Role == llm.System:
			b.system = m.Text
		case m.Role != llm.User:
			b.since, replied, b.answers = append(b.since, m), true, nil
		case !asked && !begins(phrase.Results): // results that many items have come before the task
			b.readTask(m.Text)
			asked = true
		case begins(phrase.Results) && replied:
			b.answers = append(b.answers, sectionsOf(m.Text)...)
		case begins(phrase.Results):
			b.inputs = append(b.inputs, sectionsOf(m.Text)...)
		case begins(phrase.EarlierWork):
			b.records += m.Text + "\n"
		case !slices.ContainsFunc(noteOpenings, begins):
			b.readRequest(m.Text)
			b.since, b.inputs, b.answers, b.records, replied = nil, nil, nil, "", false
		}
	}
	if replied {
		b.records = ""
	}
	return b
}

// readTask takes a team's shared context apart. A lone agent's task has none.
func (b *brief) readTask(text string) {
	if !strings.HasPrefix(text, phrase.Objective) && !strings.HasPrefix(text, phrase.Role) {
		b.task = text
		return
	}
	shared, task, _ := strings.Cut(text, "\n\n"+phrase.Task)
	shared, b.constraints, _ = strings.Cut(shared, "\n"+phrase.Constraints)
	shared, b.role, _ = strings.Cut(shared, phrase.Role)
	b.objective = strings.TrimSpace(strings.TrimPrefix(shared, phrase.Objective))
	b.readRequest(task)
}

func (b *brief) readRequest(task string) {
	task, _, _ = strings.Cut(task, phrase.Rewrite)
	b.task, b.item, _ = strings.Cut(task, phrase.Item)
}

func sectionsOf(text string) (sections []section) {
	for _, part := range strings.Split(text, "\n\n## ")[1:] {
		title, body, _ := strings.Cut(part, "\n")
		sections = append(sections, section{title, strings.TrimSpace(body)})
	}
	return sections
}

// instructions returns the system prompt without the rules that the runtime adds.
func (b *brief) instructions() string {
	text, _, _ := strings.Cut(b.system, "- "+phrase.Schema)
	text, _, _ = strings.Cut(text, "- "+phrase.Excerpted)
	return text
}

// question returns what is asked, in the asker's words.
func (b *brief) question() string {
	return strings.TrimSpace(cmp.Or(strings.TrimSpace(b.task), b.objective) + " " + b.item)
}

// namedPath returns the file or folder that the item or the task names, if it names just one.
func (b *brief) namedPath() string {
	if paths := pathLike().FindAllString(cmp.Or(b.item, b.task), 2); len(paths) == 1 || len(paths) > 1 && b.item != "" {
		return paths[0]
	}
	return ""
}

func (b *brief) tool(name string) *llm.ToolSpec {
	if at := slices.IndexFunc(b.tools, func(t *llm.ToolSpec) bool { return t.Name == name }); at >= 0 {
		return b.tools[at]
	}
	return nil
}

func (b *brief) has(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return b.tool(name) == nil })
}

// allows reports whether an answer is within the words that the task gives a digest.
func (b *brief) allows(answer string) bool {
	const bytesPerWord = 6
	limit := digestTask().FindStringSubmatch(b.task)
	return limit == nil || len(answer)-len(notice) <= number(limit[1])*bytesPerWord
}

func (b *brief) reviews() bool { return strings.Contains(b.system, phrase.Reviewer) }

// supervises reports whether the agent is a supervisor that has its members' results.
func (b *brief) supervises() bool {
	return strings.HasPrefix(b.role, "supervisor") && len(b.inputs) > 0
}
