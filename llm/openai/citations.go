package openai

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// annotations are citations whose text may not have arrived yet.
type annotations []annotation

type annotation struct {
	llm.Citation
	from, to int // in characters
}

func (list *annotations) add(reply *wire.Reply, value gjson.Result) {
	keep := func(field string) string { return reply.Keep(value.Get(field).Str) }
	citation := llm.Citation{URL: keep("url"), Title: cmp.Or(keep("title"), keep("filename")), Quote: keep("content")}
	if citation != (llm.Citation{}) {
		reply.CountPart()
		*list = append(*list, annotation{citation, wire.Count(value.Get("start_index")), wire.Count(value.Get("end_index"))})
	}
}

// cite gives the reply its citations, each with the part of text that it marks.
func (list *annotations) cite(reply *wire.Reply, text string) {
	if len(*list) == 0 {
		return
	}
	characters := []rune(text)
	for _, a := range *list {
		if a.from < a.to && a.to <= len(characters) && reply.Check() == nil {
			a.Text = reply.Keep(string(characters[a.from:a.to]))
		}
		reply.Citations = append(reply.Citations, a.Citation)
	}
	reply.Hosted = true
}
