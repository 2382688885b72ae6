package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/episodic"
	"github.com/agentteam/agentteam/memory/search"
	"github.com/agentteam/agentteam/policy/gate"
	"github.com/agentteam/agentteam/tools"
)

const (
	recallName         = "recall"
	recallDescription  = "Old results may be put aside or cut. Get them back by handle (19, or 19,30-34), or search by query."
	earlierDescription = " A search also covers your earlier conversations. Those hits have dates, and handles such as e19."
	recallProperties   = `"handle":{"type":"string"},"offset":{"type":"integer"},"query":{"type":"string"}`
)

var (
	recallSpec = &llm.ToolSpec{
		Name: recallName, Description: recallDescription,
		Schema: json.RawMessage(`{"type":"object","properties":{` + recallProperties + `}}`),
	}
	sharedRecallSpec = &llm.ToolSpec{
		Name: recallName, Description: recallDescription + " Name an agent to do so in a peer's log.",
		Schema: json.RawMessage(`{"type":"object","properties":{` + recallProperties + `,"agent":{"type":"string"}}}`),
	}
	lastingRecallSpec       = describedFurther(recallSpec, earlierDescription)
	lastingSharedRecallSpec = describedFurther(sharedRecallSpec, earlierDescription)
)

// recalled is what a session keeps from one recall to the next.
type recalled struct {
	indexes map[memory.LogID]*search.Index
	history *search.History // once it has been used

	// An entry is held between its pages, so that a long one is read from the store once.
	pagedLog memory.LogID
	paged    *memory.Entry
}

// A lookup is one call of recall in one log.
type lookup struct {
	*recaller
	from    memory.LogID
	history *search.History // nil unless the log is that of earlier runs

	room  int           // tokens; the result is sized so that it is never cut again
	fresh *search.Index // once it is up to date
}

// A recaller answers the calls of recall.
type recaller struct {
	*state

	recalled    recalled
	broughtBack []int // by the recall that is being answered
}

// room returns what one recall may take of the cap on a reply's results. Other tools'
// results, whose sizes are not known yet, are left half of it at most.
func (r *recaller) room() int {
	calls, recalls := r.log.LastAction()[0].Message.Calls, 0
	for _, call := range calls {
		if call.Name == recallName {
			recalls++
		}
	}
	return r.gate.ResultCap() / min(len(calls), 2*recalls)
}

func newRecaller(s *state) *recaller {
	return &recaller{state: s, recalled: recalled{indexes: map[memory.LogID]*search.Index{}}}
}

// recall reads or searches a log.
func (r *recaller) recall(ctx context.Context, arguments []byte) (tools.Result, error) {
	args, err := parseRecall(arguments)
	if err != nil {
		return tools.Result{}, err
	}
	log, err := r.logToRecall(ctx, args.agent)
	if err != nil {
		return tools.Result{}, err
	}
	l := &lookup{recaller: r, from: log, room: r.room()}
	switch {
	case len(args.handles) > 0:
		return l.readAll(ctx, args.handles, args.offset)
	case args.query != "":
		text, err := l.search(ctx, args.query, args.offset)
		return tools.Result{Text: text}, err
	}
	return tools.Result{}, errors.New("give a handle or a query")
}

// logToRecall returns the agent's own log or, under the shared policy, a peer's.
func (r *recaller) logToRecall(ctx context.Context, peer string) (memory.LogID, error) {
	if peer == "" || peer == r.agent.config.Name {
		return r.env.Log, nil
	}
	if r.budget == nil {
		return memory.LogID{}, errors.New("you can recall only your own log")
	}
	logs, err := r.host.Peers().Logs(ctx)
	if err != nil {
		return memory.LogID{}, err
	}
	log, known := logs[peer]
	if !known {
		return log, suggest.Unknown("agent", peer, slices.Sorted(maps.Keys(logs)))
	}
	return log, nil
}

// index returns the log's search index, up to date.
func (l *lookup) index(ctx context.Context) (*search.Index, error) {
	if l.fresh != nil {
		return l.fresh, nil
	}
	if l.recalled.indexes[l.from] == nil {
		index := search.New(l.env.Store, l.from, recallName)
		index.Reads = func(tool string) bool { return l.effectOf(tool) == episodic.Reads }
		l.recalled.indexes[l.from] = index
	}
	l.fresh = l.recalled.indexes[l.from]
	return l.fresh, l.fresh.Update(ctx)
}

// ageOf returns the age of a tool's result, and nil for any other entry.
func (l *lookup) ageOf(ctx context.Context, e *memory.Entry) (*search.Age, error) {
	if e.Reply == 0 {
		return nil, nil
	}
	index, err := l.index(ctx)
	if err != nil {
		return nil, err
	}
	return index.AgeOf(ctx, e)
}

// ageText says how old a result is, and which calls may have made it untrue.
func ageText(age *search.Age) string {
	text := fmt.Sprintf("%d steps ago", age.Steps)
	if age.Steps == 1 {
		text = "1 step ago"
	}
	if len(age.Later) == 0 {
		return text
	}
	later := make([]string, len(age.Later))
	for i, pos := range age.Later {
		later[i] = fmt.Sprint("#", pos)
	}
	return text + "; a later call on the same target may have changed it: " + strings.Join(later, " ")
}

// noteRecalled is told of each entry of the agent's own log that a recall reads.
func (r *recaller) noteRecalled(pos int) {
	if gate.PutAside(&r.log.View, pos) {
		r.broughtBack = append(r.broughtBack, pos)
	}
}
