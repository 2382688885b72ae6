package storetest

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// awkward holds text that databases treat specially: wildcards, quotes, NUL, and
// letters whose lower case is not ASCII's or has another length.
var awkward = []string{
	"Error", "ERROR", "err", "100%", "a_b", "a.b", `back\slash`, `"quoted"`, "it's", "<b>&", "nul\x00byte", "\n", " ",
	"ÉCOLE", "école", "İstanbul", "istanbul", "\u212a", "k", "ΣΟΦΟΣ", "σοφοσ", "日本語", "🙂", "\u2028", "\ufffd",
}

func (s suite) empty() {
	s.append(someLog)
	s.reads(someLog, memory.Query{})
	s.hasLogs(someLog.Run)
	s.hasRuns()
	s.is("Delete of an unknown run", s.store.Delete(s.ctx, someLog.Run), nil)
}

func (s suite) entriesSurvive() {
	entries := []memory.Entry{
		said(0, strings.Join(awkward, " ")),
		{Pos: 1, Kind: memory.KindMessage, Message: &llm.Message{
			Role:  llm.Assistant,
			Calls: []llm.ToolCall{{ID: "c1", Name: "read", Arguments: `{ "z": 1, "a": "\u0000" }`}},
			State: &llm.State{Origin: "origin", Data: json.RawMessage(`{"z":1,"a":12345678901234567890}`)},
		}},
		{Pos: 2, Kind: memory.KindMessage, Full: strings.Repeat("a long result ", 150_000), Message: &llm.Message{
			Role: llm.Tool, CallID: "c1", Text: "a long…", IsError: true,
			Images: []llm.Image{{MediaType: "image/png", Data: []byte{0, 0xff, 0x89}}},
		}},
		{Pos: 3, Kind: memory.KindRecord, Data: json.RawMessage(`["\u0000",1.0]`)},
		{Pos: 4},
	}
	s.append(someLog, entries[:2]...)
	s.append(someLog, entries[2:]...)
	s.reads(someLog, memory.Query{}, entries...)
}

func (s suite) namesSurvive() {
	names := append([]string{"", "a/b", "../up", "not utf-8 \xff", `\x00`, "\x00", strings.Repeat("long", 200)}, awkward...)
	for _, name := range names {
		s.append(memory.LogID{Run: "run", Agent: name}, said(0, "agent"))
		s.append(memory.LogID{Run: name, Agent: "agent"}, said(0, "run"))
		defer s.mustLock(name)()
	}
	for _, name := range names {
		s.reads(memory.LogID{Run: "run", Agent: name}, memory.Query{}, said(0, "agent"))
	}
	s.hasLogs("run", names...)
	slices.Reverse(names)
	s.hasRuns(append(names, "run")...)
}

func (s suite) conflicts() {
	refuses := func(positions ...int) {
		s.Helper()
		var entries []memory.Entry
		for _, pos := range positions {
			entries = append(entries, said(pos, "refused"))
		}
		s.is("Append out of place", s.store.Append(s.ctx, someLog, entries...), memory.ErrConflict)
	}
	refuses(1)
	refuses(-1, 0)
	refuses(0, 2)
	s.hasRuns()

	s.append(someLog, said(0, "a"), said(1, "b"))
	refuses(0)
	refuses(1, 2)
	refuses(3)
	refuses(2, 2)
	refuses(2, 3, 5)
	s.append(someLog, said(2, "c"))
	s.reads(someLog, memory.Query{}, said(0, "a"), said(1, "b"), said(2, "c"))
}

func (s suite) slicesAreCopied() {
	given := []memory.Entry{said(0, "kept")}
	s.append(someLog, given...)
	given[0] = said(0, "changed by the writer")
	got, err := s.store.Read(s.ctx, someLog, memory.Query{})
	s.is("Read", err, nil)
	clear(got)
	s.reads(someLog, memory.Query{}, said(0, "kept"))
}

// queries compares Read with [memory.Query.Matches] on a generated log.
func (s suite) queries() {
	random := rand.New(rand.NewPCG(1, 2))
	words := func(n int) []string {
		picked := make([]string, n)
		for i := range picked {
			picked[i] = awkward[random.IntN(len(awkward))]
		}
		return picked
	}
	kinds := []memory.Kind{memory.KindMessage, memory.KindRecord, memory.KindTask, "", ""}
	log := make([]memory.Entry, 120)
	for pos := range log {
		e := said(pos, strings.Join(words(random.IntN(12)), " "))
		e.Kind = kinds[random.IntN(2)]
		switch random.IntN(5) {
		case 0:
			e.Full = strings.Join(words(12), "")
		case 1:
			e.Message.Calls = []llm.ToolCall{{ID: "id", Name: "grep", Arguments: strings.Join(words(4), "")}}
		case 2:
			e.Message = nil
		}
		log[pos] = e
	}
	s.append(someLog, log...)
	s.append(memory.LogID{Run: "run", Agent: "other"}, log[:9]...)
	s.append(memory.LogID{Run: "other", Agent: "agent"}, log[:9]...)

	queries := []memory.Query{
		{From: -1, Limit: -1}, {From: 1 << 30}, {Terms: []string{""}}, {Terms: []string{"\xff"}},
		{Terms: []string{"%"}}, {Terms: []string{"_"}}, {Terms: []string{"\x00"}}, {Terms: []string{"\ngrep "}},
		{Terms: []string{"message"}}, // in the encoding, not in the text
		{Terms: append(slices.Repeat([]string{"e"}, 2000), "🙂"), Limit: 5},
	}
	for range 300 {
		queries = append(queries, memory.Query{
			From: random.IntN(2) * random.IntN(130), Kind: kinds[random.IntN(len(kinds))],
			Terms: words(random.IntN(3)), Newest: random.IntN(2) == 0, Limit: random.IntN(4),
		})
	}
	for _, q := range queries {
		want := slices.DeleteFunc(slices.Clone(log), func(e memory.Entry) bool { return !q.Matches(&e) })
		if q.Newest {
			slices.Reverse(want)
		}
		if q.Limit > 0 {
			want = want[:min(q.Limit, len(want))]
		}
		s.reads(someLog, q, want...)
	}
}

func (s suite) order() {
	for _, log := range [][2]string{{"m", "y"}, {"z", "y"}, {"m", "z"}, {"a", "y"}, {"m", "x"}} {
		s.append(memory.LogID{Run: log[0], Agent: log[1]}, said(0, ""))
	}
	s.append(memory.LogID{Run: "m", Agent: "y"}, said(1, ""))
	s.hasRuns("a", "z", "m")
	s.hasLogs("m", "y", "z", "x")
}

func (s suite) delete() {
	kept, sibling := memory.LogID{Run: "kept", Agent: "agent"}, memory.LogID{Run: "run", Agent: "sibling"}
	for _, log := range []memory.LogID{kept, someLog, sibling} {
		s.append(log, said(0, "old"), said(1, "old"))
	}
	unlock := s.mustLock("run")
	s.is("Delete of a locked run", s.store.Delete(s.ctx, "run"), memory.ErrBusy)
	s.hasLogs("run", "agent", "sibling")
	unlock()

	s.is("Delete", s.store.Delete(s.ctx, "run"), nil)
	s.hasRuns("kept")
	s.hasLogs("run")
	s.reads(sibling, memory.Query{})
	s.reads(kept, memory.Query{}, said(0, "old"), said(1, "old"))
	s.is("Append to a deleted log", s.store.Append(s.ctx, someLog, said(2, "")), memory.ErrConflict)

	s.mustLock("run")()
	s.append(someLog, said(0, "new"))
	s.reads(someLog, memory.Query{}, said(0, "new"))
}

func (s suite) cancelled() {
	s.append(someLog, said(0, "kept"))
	ctx, cancel := context.WithCancel(s.ctx)
	unlock, err := s.store.Lock(ctx, "held")
	s.is("Lock", err, nil)
	defer unlock()
	cancel()

	s.is("Append", s.store.Append(ctx, someLog, said(1, "")), context.Canceled)
	s.is("Delete", s.store.Delete(ctx, someLog.Run), context.Canceled)
	_, err = s.store.Read(ctx, someLog, memory.Query{})
	s.is("Read", err, context.Canceled)
	s.reads(someLog, memory.Query{}, said(0, "kept"))
	_, err = s.store.Lock(s.ctx, "held")
	s.is("Lock after its holder's context ended", err, memory.ErrBusy)
}
