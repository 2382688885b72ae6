package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/search"
)

const (
	searchBytes   = 4000 // of one list of hits: about a thousand tokens, which stay in the prompt
	closingTokens = 20
	subjectBytes  = 60 // of the argument by which a hit's heading names a call
)

// An excerpt is hits that follow each other in one entry.
type excerpt struct {
	search.Hit
	heading string // its handle, and where it came from
}

// search lists the passages that best match a query, after skipping some.
func (l *lookup) search(ctx context.Context, query string, skip int) (string, error) {
	lookups := []*lookup{l}
	if earlier := l.earlier(); earlier != nil {
		lookups = append(lookups, earlier)
	}
	var sources []search.Source
	in := map[*search.Index]*lookup{}
	for _, each := range lookups {
		source, err := each.source(ctx)
		if err != nil {
			return "", err
		}
		sources, in[source.Index] = append(sources, source), each
	}
	hits, err := search.Across(ctx, query, sources...)
	switch {
	case err != nil:
		return "", err
	case len(hits) == 0 && len(lookups) > 1:
		return "Nothing in this conversation or in earlier ones has any of those words.", nil
	case len(hits) == 0:
		return "Nothing in the log has any of those words.", nil
	case skip >= len(hits):
		return "There are no more matches. Try other words.", nil
	}

	var excerpts []excerpt
	var list string
	for i := skip; i < len(hits); i++ {
		found, err := in[hits[i].Index].excerptOf(ctx, hits[i])
		if err != nil {
			return "", err
		}
		excerpts = withHit(excerpts, found)
		longer := listOf(excerpts)
		if i > skip && (len(longer) > searchBytes || l.gate.Counter.Count(longer) > l.room-closingTokens) {
			return list + fmt.Sprintf("[Weaker matches follow: repeat the query with offset=%d]", i), nil
		}
		list = longer
	}
	return list, nil
}

// withHit adds a hit to the excerpts, or joins it to those that it touches, in the place of the best.
func withHit(excerpts []excerpt, hit excerpt) []excerpt {
	at := len(excerpts)
	for i, e := range slices.Backward(excerpts) {
		switch {
		case e.Index != hit.Index || e.Entry.Pos != hit.Entry.Pos:
			continue
		case e.End == hit.Start:
			hit.Start, hit.Text = e.Start, e.Text+hit.Text
		case e.Start == hit.End:
			hit.End, hit.Text = e.End, hit.Text+e.Text
		default:
			continue
		}
		excerpts, at = slices.Delete(excerpts, i, i+1), i
	}
	return slices.Insert(excerpts, at, hit)
}

// listOf writes each excerpt under a heading, which says where in its entry it is unless it is all of it.
func listOf(excerpts []excerpt) string {
	var b strings.Builder
	for _, e := range excerpts {
		b.WriteString("[" + e.heading)
		if size := len(e.Entry.Text()); e.End-e.Start < size {
			fmt.Fprintf(&b, "; bytes %d-%d of %d", e.Start, e.End, size)
		}
		b.WriteString("]\n" + strings.Trim(e.Text, "\r\n") + "\n")
	}
	return b.String()
}

// excerptOf returns a hit with a heading that says in a few words where and when its text came from.
func (l *lookup) excerptOf(ctx context.Context, hit search.Hit) (excerpt, error) {
	e := hit.Entry
	age, err := l.ageOf(ctx, e)
	if err != nil {
		return excerpt{}, err
	}
	source := speakerOf(e)
	if age != nil {
		source = fmt.Sprintf("%s(%s)", age.Call.Name, subjectOf(age.Call))
	}
	switch {
	case l.history != nil:
		source += ", " + dateOf(e)
	case age != nil:
		source += ", " + ageText(age)
	}
	return excerpt{hit, l.handleOf(e.Pos) + " " + source}, l.noteShown(ctx, e, e.Text())
}

func speakerOf(e *memory.Entry) string {
	switch {
	case e.Message == nil:
		return "summary"
	case e.Kind == memory.KindNote:
		return "note"
	}
	return string(e.Message.Role)
}

// subjectOf returns how a call's short arguments begin.
func subjectOf(call llm.ToolCall) string {
	var values []string
	gjson.Parse(call.Arguments).ForEach(func(_, value gjson.Result) bool {
		if text := value.String(); text != "" {
			values = append(values, text)
		}
		return true
	})
	short := slices.DeleteFunc(slices.Clone(values), func(v string) bool { return len(v) > subjectBytes || strings.Contains(v, "\n") })
	if len(short) > 0 {
		values = short
	}
	return plain.Opening(strings.Join(values, ", "), subjectBytes)
}
