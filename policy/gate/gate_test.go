package gate_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/episodic"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/policy/gate"
)

// A history is a log, and a gate whose strategy plans whatever the test says at every step.
type history struct {
	*testing.T
	log  *memory.Log
	gate *gate.Gate
	plan policy.Plan
	seen policy.Situation
}

func (*history) Name() string                 { return "test" }
func (*history) Repays(policy.Situation) bool { return true }

func (h *history) Plan(s policy.Situation) (policy.Plan, error) {
	h.seen = s
	return h.plan, nil
}

func newHistory(t *testing.T, window int) *history {
	h, store, id := &history{T: t}, memory.NewInMemory(), memory.LogID{Run: "run", Agent: "agent"}
	config, err := policy.Config{Custom: h}.Resolve()
	h.must(err)
	h.log, err = memory.Open(t.Context(), store, id)
	h.must(err)
	h.gate = gate.New(&config)
	h.gate.Effect = func(string) episodic.Effect { return episodic.Reads }
	h.gate.Logged = func(pos int) *memory.Entry {
		e, err := memory.At(t.Context(), store, id, pos)
		h.must(err)
		return e
	}
	h.must(h.gate.Resize(llm.Info{Name: "test", Window: window}))
	h.add(memory.Entry{Kind: memory.KindSetup, Setup: &memory.Setup{}}, memory.Entry{Kind: memory.KindTask, Message: &llm.Message{Role: llm.User, Text: "Work."}})
	return h
}

func (h *history) must(err error) {
	if h.Helper(); err != nil {
		h.Fatal(err)
	}
}

func (h *history) add(entries ...memory.Entry) {
	h.must(h.log.Append(h.Context(), entries...))
	if next, whole := h.log.NextPrompt(), h.log.Prompt(); !reflect.DeepEqual(next, whole) {
		h.Fatalf("the prompt that was added to is %+v, and not %+v", next, whole)
	}
}

// act adds a reply with a call for each result.
func (h *history) act(words string, results ...string) {
	reply := &llm.Message{Role: llm.Assistant, Text: words}
	entries := []memory.Entry{{Kind: memory.KindMessage, Message: reply}}
	for i, result := range results {
		id := fmt.Sprint("call", h.log.Len, i)
		reply.Calls = append(reply.Calls, llm.ToolCall{ID: id, Name: "read", Arguments: fmt.Sprintf(`{"path":"file%d"}`, h.log.Len+1+i)})
		entries = append(entries, memory.Entry{Kind: memory.KindMessage, Message: &llm.Message{Role: llm.Tool, CallID: id, Text: result}})
	}
	h.add(entries...)
}

// compact carries out a plan, and returns the prompt's messages.
func (h *history) compact(p policy.Plan, summary string) (gate.Verdict, []*llm.Message) {
	h.plan = p
	_, draft, err := h.gate.Plan(&h.log.View, 0)
	h.must(err)
	verdict, err := draft.Commit(slices.Repeat([]string{summary}, len(draft.Assignments)))
	h.must(err)
	if verdict.Compaction != nil {
		h.add(*verdict.Compaction)
	}
	h.must(llmtest.Check(h.log.Prompt()))
	return verdict, h.log.Prompt().Messages
}

// source returns numbered lines of code, which start at first and are those of no other name.
func source(name string, first, lines int) string {
	var b strings.Builder
	for i := range lines {
		fmt.Fprintf(&b, "%d\tif total%s%d > limit%s%d { return errTooMany%s }\n", first+i, name, i, name, i, name)
	}
	return b.String()
}

func resultOf(turn int) policy.PartID {
	return policy.PartID{Turn: turn, Kind: policy.Result}
}

func textOf(messages []*llm.Message) string { return llmtest.Text(&llm.Request{Messages: messages}) }

func TestAPlanKeepsOrDropsSingleResultsAnywhere(t *testing.T) {
	h := newHistory(t, 128000)
	for _, name := range []string{"A", "B", "C"} {
		h.act("", source(name, 1, 40))
	}
	h.act("", source("D", 1, 40), source("E", 1, 40))
	h.act("", "ok")
	h.act("", "ok")
	before := h.log.Prompt().Messages

	_, after := h.compact(policy.Plan{Fold: 2, StandIn: policy.Notes, Parts: map[policy.PartID]policy.Fate{resultOf(0): policy.Keep, resultOf(3): policy.Drop}}, "")
	text := textOf(after)
	for name, want := range map[string]bool{"A": true, "B": false, "C": true, "D": false, "E": true} {
		if strings.Contains(text, source(name, 1, 40)) != want {
			t.Errorf("%s is shown: %v", name, !want)
		}
	}
	if !slices.Equal(after[:3], before[:3]) || !episodic.IsRecord(after[3]) || !strings.Contains(after[3].Text, "#5 read(file5) → ") {
		t.Errorf("the record does not stand where its turn stood:\n%s", text)
	}
	if !strings.Contains(text, "tokens left out; recall handle=9 …]") {
		t.Errorf("a result that left has no stub:\n%s", text)
	}
}

func TestPlanningChangesNothingAndAsksForItsSummaryOnTheCachedPrefix(t *testing.T) {
	h := newHistory(t, 128000)
	for _, name := range []string{"A", "B", "C", "D"} {
		h.act("", source(name, 1, 40))
	}
	before := h.log.Prompt().Messages
	h.plan = policy.Plan{Fold: 2, StandIn: policy.Summary}
	_, draft, err := h.gate.Plan(&h.log.View, 0)
	if h.must(err); !slices.Equal(h.log.Prompt().Messages, before) || len(draft.Assignments) != 1 {
		t.Fatalf("%d assignments", len(draft.Assignments))
	}
	a := draft.Assignments[0]
	if !slices.Equal(a.Prefix.Messages, before[:len(before)-2]) || !strings.Contains(a.Scope, "read(file5)") || !strings.Contains(a.Form, "- read(file3)") {
		t.Errorf("%d messages, %q, %q", len(a.Prefix.Messages), a.Scope, a.Form)
	}
	if verdict, _ := h.compact(h.plan, ""); verdict.Compaction != nil {
		t.Error("with room to spare, turns left without their summary")
	}
	if _, after := h.compact(h.plan, "A and B count."); !strings.Contains(after[1].Text, "A and B count.") {
		t.Errorf("the prompt is:\n%s", textOf(after))
	}
}

func TestASupersededResultKeepsOnlyItsOwnLines(t *testing.T) {
	const removed = "41\tpanic(unreachable)\n"
	h := newHistory(t, 128000)
	h.act("", source("A", 1, 40)+removed+source("B", 42, 40))
	h.act("", source("C", 1, 40))
	h.act("", source("C", 1, 40))
	h.act("", source("A", 1, 40)+source("B", 41, 40))
	h.act("", "ok")
	dedupe := map[policy.PartID]policy.Fate{resultOf(0): policy.Dedupe, resultOf(1): policy.Dedupe, resultOf(2): policy.Dedupe}
	_, after := h.compact(policy.Plan{StandIn: policy.Notes, Parts: dedupe}, "")

	if old := h.seen.Turns[0].Parts[2]; old.Repeated < old.Tokens*9/10 {
		t.Errorf("%+v", old)
	}
	if old := after[2].Text; !strings.Contains(old, "errTooManyA }\n"+removed+"42\tif totalB0") || len(old) > 500 {
		t.Errorf("the old version is:\n%s", old)
	}
	if !strings.Contains(after[4].Text, "all of this again") || after[6].Text != source("C", 1, 40) {
		t.Errorf("of two copies, the prompt shows:\n%s\n%s", after[4].Text, after[6].Text)
	}
}

func TestResultsOfOneFormKeepWhatSetsThemApart(t *testing.T) {
	h := newHistory(t, 128000)
	for _, state := range []string{"failed", "ok", "failed", "ok"} {
		h.act("", source("A", 1, 40)+"backup: "+state+"\n"+source("B", 42, 40))
	}
	h.act("", "ok")
	dedupe := map[policy.PartID]policy.Fate{resultOf(0): policy.Dedupe, resultOf(1): policy.Dedupe}
	_, after := h.compact(policy.Plan{StandIn: policy.Notes, Parts: dedupe}, "")

	if !strings.Contains(after[2].Text, "backup: failed") || !strings.Contains(after[4].Text, "read(file9) shows all of this again") {
		t.Errorf("the first two are:\n%s\n%s", after[2].Text, after[4].Text)
	}
	if first := h.seen.Turns[0].Parts[2]; !first.Unread() {
		t.Errorf("it could leave without a summary: %+v", first)
	}
}

func TestAResultThatTheSameCallRepeatsNeedsNoSummary(t *testing.T) {
	h := newHistory(t, 128000)
	for _, id := range []string{"first", "second"} {
		call := llm.ToolCall{ID: id, Name: "status", Arguments: "{}"}
		h.add(
			memory.Entry{Kind: memory.KindMessage, Message: &llm.Message{Role: llm.Assistant, Calls: []llm.ToolCall{call}}},
			memory.Entry{Kind: memory.KindMessage, Message: &llm.Message{Role: llm.Tool, CallID: id, Text: source("A", 1, 40)}})
	}
	h.compact(policy.Plan{}, "")
	if first, second := h.seen.Turns[0].Parts[2], h.seen.Turns[1].Parts[2]; first.Unread() || !second.Unread() {
		t.Errorf("%+v, %+v", first, second)
	}
}

func TestFiguresThatDifferAreNotTakenForLineNumbers(t *testing.T) {
	stock := func(factor int) (text string) {
		for i := range 60 {
			text += fmt.Sprintf("%d crates of item number %d\n", factor*(i+1), i)
		}
		return text
	}
	h := newHistory(t, 128000)
	h.act("", stock(2))
	h.act("", stock(3))
	h.act("", "ok")
	if h.compact(policy.Plan{}, ""); h.seen.Turns[0].Parts[2].Repeated != 0 {
		t.Errorf("%+v", h.seen.Turns[0].Parts[2])
	}
}

func TestOnlyTheModelsOwnWordsCountAsUse(t *testing.T) {
	const (
		english = "Shipments through Rotterdam doubled during March, while Hamburg reported falling volumes of containers and bulk cargo alike."
		chinese = "三月份经鹿特丹的货运量翻了一番，而汉堡港的集装箱和散货数量都在下降。"
		remark  = "So Rotterdam is the port to watch: its shipments have doubled, and it was Hamburg that lost the volumes."
	)
	for name, c := range map[string]struct {
		result, peer, words string
		want                memory.Use
	}{
		"moving on":    {english, "", "Now the next file. I will go on like this until I have read all of them, one after another.", memory.Use{}},
		"a conclusion": {english, "", remark, memory.Use{Concluded: true}},
		"a peer's":     {english, remark + english, "", memory.Use{}},
		"a quotation":  {english, "", strings.ToUpper(english), memory.Use{Quoted: true, Concluded: true}},
		"in Chinese":   {chinese, "", "报告说：" + chinese, memory.Use{Quoted: true, Concluded: true}},
	} {
		h := newHistory(t, 128000)
		h.act("", c.result)
		if c.peer != "" {
			h.add(memory.Entry{Kind: memory.KindNote, Message: &llm.Message{Role: llm.User, Text: c.peer}, Peers: &memory.Peers{Excerpts: c.peer}})
		}
		h.act(c.words, "ok")
		h.compact(policy.Plan{}, "")
		if got := h.seen.Turns[0].Parts[2].Use; got.Quoted != c.want.Quoted || got.Concluded != c.want.Concluded {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAPlanMayNotDropTheNewestResults(t *testing.T) {
	h := newHistory(t, 128000)
	for _, name := range []string{"A", "B", "C"} {
		h.act("", source(name, 1, 40))
	}
	verdict, after := h.compact(policy.Plan{Parts: map[policy.PartID]policy.Fate{resultOf(2): policy.Drop}}, "")
	if verdict.Failure == nil || after[len(after)-1].Text != source("C", 1, 40) {
		t.Errorf("%v, and the prompt ends with %.60q", verdict.Failure, after[len(after)-1].Text)
	}
}

func TestWhatAPlanLeavesTooLargeIsTruncatedAndWhatCannotFitIsRefused(t *testing.T) {
	h := newHistory(t, 8192)
	for i := range 12 {
		h.act("", source(fmt.Sprint("N", i), 1, 40))
	}
	verdict, _ := h.compact(policy.Plan{}, "")
	req := h.log.Prompt()
	req.MaxOutput = h.gate.Budget.OutputReserve
	if _, err := h.gate.Check(req); err != nil || !verdict.Compaction.Compaction.Report.Emergency || verdict.Failure == nil {
		t.Errorf("%v, %+v", err, verdict)
	}
	err := h.gate.Admit(&h.log.View, &llm.Message{Role: llm.User, Text: source("M", 1, 1000)})
	if _, ok := errors.AsType[*policy.FitError](err); !ok {
		t.Errorf("a message larger than the window: %v", err)
	}
}

func TestTheFloorIsHalfOfAMembersShare(t *testing.T) {
	for share, want := range map[int]int{0: 32000, 20000: 10000, 80000: 32000} {
		h := newHistory(t, 128000)
		h.act("", "ok")
		if _, _, err := h.gate.Plan(&h.log.View, share); err != nil || h.seen.Floor != want {
			t.Errorf("a share of %d: a floor of %d, %v", share, h.seen.Floor, err)
		}
	}
}

func TestNotesThatWentWithoutASummaryAreCoveredByTheNext(t *testing.T) {
	h := newHistory(t, 128000)
	for _, name := range []string{"A", "B", "C", "D", "E"} {
		h.act("I suspect "+name+".", source(name, 1, 40))
	}
	h.compact(policy.Plan{Fold: 1, StandIn: policy.Summary}, "A counts.")
	h.compact(policy.Plan{Fold: 1, StandIn: policy.Notes}, "")
	h.plan = policy.Plan{Fold: 1, StandIn: policy.Summary}
	_, draft, err := h.gate.Plan(&h.log.View, 0)
	h.must(err)
	a := draft.Assignments[0]
	if material := textOf(a.Material); !strings.Contains(material, "I suspect B.") || strings.Contains(material, "A counts.") || !strings.Contains(a.Scope, "starts at #4") {
		t.Errorf("%s:\n%s", a.Scope, material)
	}
}
