package agent

import (
	"context"
	"fmt"
	"math"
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
	source string
}

// search lists the passages that best match a query, after skipping some.
func (l *lookup) search(ctx context.Context, query string, skip int) (string, error) {
	index, err := l.index(ctx)
	if err != nil {
		return "", err
	}
	before := math.MaxInt
	if l.from == l.scope.Log {
		before = l.log.LastAction()[0].Pos // the reply that asks may say what it looks for
	}
	hits, err := index.Search(ctx, query, before)
	switch {
	case err != nil:
		return "", err
	case len(hits) == 0:
		return "Nothing in the log has any of those words.", nil
	case skip >= len(hits):
		return "There are no more matches. Try other words.", nil
	}

	var excerpts []excerpt
	var list string
	for i := skip; i < len(hits); i++ {
		source, err := l.sourceOf(ctx, hits[i].Entry)
		if err != nil {
			return "", err
		}
		excerpts = withHit(excerpts, excerpt{hits[i], source})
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
		case e.Entry.Pos != hit.Entry.Pos:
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
		fmt.Fprintf(&b, "[#%d %s", e.Entry.Pos, e.source)
		if size := len(e.Entry.Text()); e.End-e.Start < size {
			fmt.Fprintf(&b, "; bytes %d-%d of %d", e.Start, e.End, size)
		}
		b.WriteString("]\n" + strings.Trim(e.Text, "\r\n") + "\n")
	}
	return b.String()
}

// sourceOf says in a few words where an entry's text came from.
func (l *lookup) sourceOf(ctx context.Context, e *memory.Entry) (string, error) {
	age, err := l.ageOf(ctx, e)
	switch {
	case err != nil:
		return "", err
	case age != nil:
		return fmt.Sprintf("%s(%s), %s", age.Call.Name, subjectOf(age.Call), ageText(age)), nil
	case e.Message == nil:
		return "summary", nil
	case e.Kind == memory.KindNote:
		return "note", nil
	}
	return string(e.Message.Role), nil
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
