package search

import (
	"context"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// An Age says how far a tool's result can still be trusted.
type Age struct {
	Call  llm.ToolCall // that it answers
	Steps int          // replies since that call
	Later []int        // the newest replies since, a few, with a call on the same target
}

const (
	maxLater       = 3
	maxLookedAt    = 12  // of the newest calls on a target
	maxTargetBytes = 300 // a longer argument is content
)

// AgeOf returns the age of a tool's result as of the last [Index.Update], and nil for any other entry.
func (x *Index) AgeOf(ctx context.Context, e *memory.Entry) (*Age, error) {
	if e.Reply == 0 || e.Message == nil {
		return nil, nil
	}
	passages, err := newest(ctx, x, pageKey(e.Pos/pageEntries), math.MaxInt, decodePassages)
	if err != nil {
		return nil, err
	}
	reply, err := memory.At(ctx, x.store, x.log, e.Reply)
	if err != nil || reply == nil || reply.Message == nil {
		return nil, err
	}
	first, indexed := findPassage(passages, place{e.Pos, 0})
	nth := slices.IndexFunc(reply.Message.Calls, func(c llm.ToolCall) bool { return c.ID == e.Message.CallID })
	if !indexed || nth < 0 {
		return nil, nil
	}

	age := &Age{Call: reply.Message.Calls[nth], Steps: x.totals.steps - passages[first].step}
	for _, key := range targetsOf(age.Call) {
		calls, err := newest(ctx, x, key, maxLookedAt, decodePostings)
		if err != nil {
			return nil, err
		}
		for _, call := range calls {
			if call.compare(place{e.Reply, nth}) <= 0 {
				continue
			}
			again, err := x.onlyReadsAgain(ctx, age.Call.Name, call.place)
			if err != nil {
				return nil, err
			}
			if !again {
				age.Later = append(age.Later, call.pos)
			}
		}
	}
	slices.Sort(age.Later)
	age.Later = slices.Compact(age.Later)
	age.Later = age.Later[max(0, len(age.Later)-maxLater):]
	return age, nil
}

// onlyReadsAgain reports whether a later call is one more of the same reading tool, as for the next page.
func (x *Index) onlyReadsAgain(ctx context.Context, tool string, later place) (bool, error) {
	if x.Reads == nil || !x.Reads(tool) {
		return false, nil
	}
	reply, err := memory.At(ctx, x.store, x.log, later.pos)
	if err != nil || reply == nil {
		return false, err
	}
	return reply.Message.Calls[later.start].Name == tool, nil
}

// addTargets files each call of a reply under what it acts on. Its number in the reply serves as its start.
func (x *Index) addTargets(e *memory.Entry) {
	for nth, call := range e.Message.Calls {
		if call.Name == x.searchTool {
			continue
		}
		for _, key := range targetsOf(call) {
			x.pending[key] = posting{place: place{e.Pos, nth}}.appendTo(x.pending[key])
		}
	}
}

// targetParameters are how the names of parameters end that say what a call acts on.
var targetParameters = []string{"path", "file", "name", "id", "key", "url", "uri", "table"}

// targetsOf returns keys for what a call acts on: the values of such parameters,
// and the paths and file names in its other short ones, such as a command.
func targetsOf(call llm.ToolCall) []int64 {
	var keys []int64
	add := func(text string) { keys = append(keys, newTerm(target, strings.Trim(text, joiners)).key) }
	gjson.Parse(call.Arguments).ForEach(func(parameter, value gjson.Result) bool {
		ends := func(ending string) bool {
			return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(parameter.Str), "s"), ending)
		}
		for _, item := range value.Array() { // a lone value is an array of one
			switch text := item.String(); {
			case text == "" || len(text) > maxTargetBytes || strings.Contains(text, "\n"):
			case slices.ContainsFunc(targetParameters, ends):
				add(text)
			default:
				for token := range tokens(text) {
					if strings.ContainsAny(token, "./") && strings.ContainsFunc(token, unicode.IsLetter) {
						add(token)
					}
				}
			}
		}
		return true
	})
	slices.Sort(keys)
	return slices.Compact(keys)
}
