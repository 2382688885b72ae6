package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

const (
	recallName        = "recall"
	recallDescription = "Read what was cut or folded out of your context: one entry by handle, or search by query."
	recallProperties  = `"handle":{"type":"integer"},"offset":{"type":"integer"},"query":{"type":"string"}`

	maxPageTokens = 4000
	maxHits       = 8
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
)

// recall reads or searches a log. Its result is sized so that it is never cut again.
func (s *Session) recall(ctx context.Context, arguments []byte) (tools.Result, error) {
	var args struct {
		Handle, Offset int
		Query, Agent   string
	}
	if err := json.Unmarshal(arguments, &args); err != nil {
		return tools.Result{}, errors.New("handle and offset must be whole numbers, and query a string")
	}
	log, err := s.logToRecall(ctx, args.Agent)
	if err != nil {
		return tools.Result{}, err
	}
	const heading = 40
	room := max(heading, min(maxPageTokens, s.gate.ResultCap()/len(s.log.LastAction()[0].Message.Calls))-heading)
	switch terms := strings.Fields(args.Query); {
	case args.Offset < 0:
		return tools.Result{}, errors.New("the offset cannot be negative")
	case args.Handle > 0:
		if args.Offset == 0 && log == s.seat.Log {
			s.gate.SawRecall(&s.log.View, args.Handle)
		}
		return s.page(ctx, log, args.Handle, args.Offset, room)
	case len(terms) > 0:
		text, err := s.search(ctx, log, terms, args.Offset, room)
		return tools.Result{Text: text}, err
	}
	return tools.Result{}, errors.New("give a handle or a query")
}

// logToRecall returns the agent's own log or, under the shared policy, a peer's.
func (s *Session) logToRecall(ctx context.Context, peer string) (memory.LogID, error) {
	if peer == "" || peer == s.agent.config.Name {
		return s.seat.Log, nil
	}
	if s.seat.Pool == nil {
		return memory.LogID{}, errors.New("you can recall only your own log")
	}
	logs, err := s.seat.Store.Logs(ctx, s.ID())
	if err != nil {
		return memory.LogID{}, err
	}
	var peers []string
	for _, path := range logs {
		if name, ok := strings.CutPrefix(path, logid.Child(s.seat.Team, "")); ok && !logid.IsBookkeeping(path) && s.seat.IsPeer(path) {
			peers = append(peers, name)
		}
	}
	if !slices.Contains(peers, peer) {
		return memory.LogID{}, suggest.Unknown("agent", peer, peers)
	}
	return memory.LogID{Run: s.ID(), Agent: logid.Child(s.seat.Team, peer)}, nil
}

// paging holds an entry between its pages, so that a long one is read from the store once.
type paging struct {
	log   memory.LogID
	entry *memory.Entry
}

// page returns a heading line and then an entry's text from offset on, byte for byte.
func (s *Session) page(ctx context.Context, log memory.LogID, handle, offset, room int) (tools.Result, error) {
	entry := s.paging.entry
	if entry == nil || entry.Pos != handle || s.paging.log != log {
		var err error
		if entry, err = memory.At(ctx, s.seat.Store, log, handle); err != nil {
			return tools.Result{}, err
		}
	}
	if entry == nil || entry.Message == nil && entry.Full == "" {
		return tools.Result{}, fmt.Errorf("there is no message with handle %d", handle)
	}
	text := entry.Text()
	if offset > len(text) {
		return tools.Result{}, fmt.Errorf("#%d has only %d bytes", handle, len(text))
	}
	for offset < len(text) && offset > 0 && !utf8.RuneStart(text[offset]) {
		offset--
	}
	part := s.gate.Counter.Head(text[offset:], room)
	end := offset + len(part)
	next := ""
	if entry.Reply > 0 {
		next = fmt.Sprintf("; its call is #%d", entry.Reply)
	}
	if s.paging = (paging{}); end < len(text) {
		s.paging = paging{log, entry}
		next += fmt.Sprintf("; next offset=%d", end)
	}
	result := tools.Result{Text: fmt.Sprintf("[#%d, bytes %d-%d of %d%s]\n%s", handle, offset, end, len(text), next, part)}
	if offset == 0 && entry.Message != nil {
		result.Images, result.Files = entry.Message.Images, entry.Message.Files
	}
	return result, nil
}

// search lists the newest entries that hold all the terms, after skipping some.
func (s *Session) search(ctx context.Context, log memory.LogID, terms []string, skip, room int) (string, error) {
	var hits []memory.Entry
	for limit := 4 * maxHits; ; limit *= 4 {
		found, err := s.seat.Store.Read(ctx, log, memory.Query{Terms: terms, Newest: true, Limit: limit})
		if err != nil {
			return "", err
		}
		all := len(found) < limit
		if hits = slices.DeleteFunc(found, isRecall); all || len(hits)-maxHits > skip {
			break
		}
	}
	if skip >= len(hits) {
		return fmt.Sprintf("%d entries hold all of those words.", len(hits)), nil
	}

	longest := slices.MaxFunc(terms, func(a, b string) int { return len(a) - len(b) })
	term, err := regexp.Compile("(?i)" + regexp.QuoteMeta(longest))
	if err != nil {
		return "", err
	}
	var b strings.Builder
	for i, hit := range hits[skip:] {
		text, start := hit.Text(), 0
		if at := term.FindStringIndex(text); at != nil {
			start = max(0, at[0]-80)
		}
		line := fmt.Sprintf("handle=%d offset=%d: %s\n", hit.Pos, start, plain.Opening(strings.ToValidUTF8(text[start:min(len(text), start+600)], ""), 300))
		if room -= s.gate.Counter.Count(line); i == maxHits || room < 0 && i > 0 {
			fmt.Fprintf(&b, "[There are older matches: add words, or repeat the query with offset=%d]", skip+i)
			break
		}
		b.WriteString(line)
	}
	return b.String(), nil
}

// isRecall reports whether an entry is a recall or its result, which match their own query.
func isRecall(e memory.Entry) bool {
	return e.Key == recallName || e.Message != nil && slices.ContainsFunc(e.Message.Calls, func(c llm.ToolCall) bool { return c.Name == recallName })
}
