package episodic_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/episodic"
)

func action(pos int, tool, arguments, result string) episodic.Piece {
	return episodic.Piece{Turn: memory.Turn{
		{Pos: pos - 1, Message: &llm.Message{Role: llm.Assistant, Calls: []llm.ToolCall{{ID: "c", Name: tool, Arguments: arguments}}}},
		{Pos: pos, Message: &llm.Message{Role: llm.Tool, CallID: "c", Text: result}},
	}}
}

// record returns the text of an episode in which the tool "write" changes things.
func record(t *testing.T, room episodic.Room, pieces ...episodic.Piece) string {
	index := episodic.NewIndex(nil, nil)
	index.Counter = tokens.For("")
	effect := func(tool string) episodic.Effect {
		return map[string]episodic.Effect{"write": episodic.Changes, "read": episodic.Reads}[tool]
	}
	m := index.Fit(index.Record(pieces, effect, false), nil, room).Message
	if size := index.Counter.Message(m); size > room.Total {
		t.Errorf("%d tokens in a room of %d", size, room.Total)
	}
	return m.Text
}

func TestNamesAreFoundInAnyScript(t *testing.T) {
	for text, want := range map[string][]string{
		"see отчёты/склад_аб.txt, и всё": {"отчёты/склад_аб.txt"},
		"„Übersicht.md“ öffnen":          {"Übersicht.md"},
		"U\u0308bersicht.md":             {"U\u0308bersicht.md"},
		"共有3个文件：报告/库存.txt。":              {"报告/库存.txt"},
		"रिपोर्ट/सूची.csv देखें":         {"रिपोर्ट/सूची.csv"},
		"call getUser for ORD-4471.":     {"getUser", "ORD-4471"},
		"Größe und Gewicht, line 12":     nil,
	} {
		if got := slices.Collect(episodic.Names(text, false)); !slices.Equal(got, want) {
			t.Errorf("%s: %q", text, got)
		}
	}
}

func TestAListingKeepsItsPathsInAnyScriptAndAFileNotItsIdentifiers(t *testing.T) {
	for _, form := range []string{"reports/stock_%d.txt", "отчёты/склад_%d.txt", "报告/库存_%d.txt"} {
		var paths []string
		for i := range 40 {
			paths = append(paths, fmt.Sprintf(form, i))
		}
		text := record(t, episodic.Room{Total: 3000, Notes: 500, Names: 500},
			action(3, "read", `{"path":"."}`, strings.Join(paths, "\n")),
			action(5, "read", `{"path":"main.go"}`, strings.Repeat("func parseHeader() { max_retries = self.value + l.Pos + reflect.Int8 } // 1-300\n", 10)))
		for _, path := range paths {
			if !strings.Contains(text, path) {
				t.Fatalf("%s is missing from:\n%s", path, text)
			}
		}
		if !strings.HasSuffix(text, "tokens") {
			t.Errorf("the record is:\n%s", text)
		}
	}
}

func TestACallsLineHasItsTargetWhole(t *testing.T) {
	path, content := strings.Repeat("long folder/", 15)+"a.go", strings.Repeat(`line\n`, 500)
	edits := strings.Repeat(`{"old":"`+content+`","new":"x"},`, 50) + "{}"
	for _, arguments := range []string{
		`{"path":"` + path + `"}`,
		`{"content":"` + content + `","path":"` + path + `"}`,
		`{"edits":[` + edits + `],"path":"` + path + `"}`,
		`{"command":"set -e\ncd src\nrm ` + path + `"}`,
		`{"timeout_seconds":60,"command":"set -e\ncd src\nrm ` + path + `"}`,
		`{"input":"{\"path\":\"` + path + `\"}"}`,
	} {
		line := episodic.CallLine(llm.ToolCall{Name: "edit", Arguments: arguments})
		if !strings.HasSuffix(line, path+")") || len(line) > 1200 || strings.Contains(line, "\n") {
			t.Errorf("%.60s: %s", arguments, line)
		}
	}
}

func TestChangesOutliveOtherNotesAndAreCountedWhenTheyCannot(t *testing.T) {
	pieces := []episodic.Piece{action(3, "write", `{"path":"first draft"}`, "ok"), action(5, "send", `{"to":"the buyer"}`, "sent")}
	for i := range 200 {
		pieces = append(pieces, action(7+2*i, "read", fmt.Sprintf(`{"path":"page %d"}`, i), "fine"))
	}
	room := episodic.Room{Total: 600, Notes: 200}
	text := record(t, room, pieces...)
	for part, want := range map[string]bool{"#3 write(first draft) → ok": true, "send(the buyer)": true, "read(page 199)": true, "read(page 0)": false, "not listed": false} {
		if strings.Contains(text, part) != want {
			t.Errorf("%q is shown: %v\n%s", part, !want, text)
		}
	}

	for i := range 200 {
		pieces = append(pieces, action(1000+2*i, "write", fmt.Sprintf(`{"path":"draft %d"}`, i), "ok"))
	}
	text = record(t, room, pieces...)
	if want := fmt.Sprintf("(%d earlier calls that changed things", 201-strings.Count(text, "write(")); !strings.Contains(text, want) || !strings.Contains(text, "draft 199") {
		t.Errorf("no %q in:\n%s", want, text)
	}
}
