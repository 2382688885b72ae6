package agent_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

const retrySource = "package llm\n\nfunc retry() {\n\tif wait > maxRetryAfter {\n\t\treturn \"too long\"\n\t}\n}"

// afterWork has an agent make some calls, and returns the handle of each result and
// a way to call recall after them. The tool "open" returns a file, and "edit" says ok.
func afterWork(t *testing.T, files map[string]string, calls ...llmtest.Reply) (handles []int, recall func(arguments string) string) {
	type file struct {
		Path string `json:"path"`
		Text string `json:"text,omitempty"`
	}
	config := agent.Config{Name: "a", Tools: []tools.Tool{
		tools.New("open", "", func(_ context.Context, f file) (string, error) { return files[f.Path], nil }),
		tools.New("edit", "", func(context.Context, file) (string, error) { return "ok", nil }),
	}}
	recall = func(arguments string) string {
		model := llmtest.New(append(calls, llmtest.Call("recall", arguments), llmtest.Say("done"))...)
		config.Context.DisableAutoCompact = true // the script has no summaries
		config.Model, config.Store = model, memory.NewInMemory()
		result := run(t, config, "Work.")
		handles = nil
		for e := range memory.Entries(t.Context(), config.Store, memory.LogID{Run: result.RunID, Agent: "a"}, 0) {
			if e.Reply > 0 {
				handles = append(handles, e.Pos)
			}
		}
		return newest(lastStep(model)).Text
	}
	recall(`{}`)
	return handles, recall
}

func opens(path string) llmtest.Reply { return llmtest.Call("open", `{"path":"`+path+`"}`) }

func TestRecallTakesHandlesAsModelsWriteThem(t *testing.T) {
	files := map[string]string{"a": prose(0, 2200), "b": prose(1, 2200), "c": prose(2, 2200), "d": prose(3, 2200)}
	h, recall := afterWork(t, files, opens("a"), opens("b"), opens("c"), opens("d"))
	for _, form := range []string{`%d`, `%d.0`, `"%d"`, `"#%d"`, `["#%d"]`, `"handle=%d"`, `%d,"offset":"0","query":null`} {
		got := recall(`{"handle":` + fmt.Sprintf(form, h[1]) + `}`)
		if _, page, _ := strings.Cut(got, "\n"); page != files["b"] {
			t.Errorf("%s gave %.100q", form, got)
		}
	}
	for _, form := range []string{`"handle":[%d,%d,%d,%d]`, `"handles":["#%d","#%d",%d,%d]`, `"handle":"%d, %d %d and #%d"`, `"handle":"#%[1]d-#%[4]d"`, `"handle":"%[1]d-999999"`} {
		requireContains(t, recall("{"+fmt.Sprintf(form, h[0], h[1], h[2], h[3])+"}"), files["a"], files["b"], files["c"], files["d"])
	}
	requireContains(t, recall(fmt.Sprintf(`{"handle":[%d,900]}`, h[0])), files["a"], "no message with handle 900")
	for arguments, want := range map[string]string{
		`{"handle":900}`: "no message with handle 900", `{"handle":"main2.go"}`: "is no handle", `{"handle":-4}`: "is no handle",
		`{"handle":1,"offset":-1}`: "not negative", `{"handle":1,"offset":99}`: "has only 5 bytes", `{"handle":0,"query":" "}`: "give a handle or a query",
	} {
		requireContains(t, recall(arguments), want)
	}
}

func TestManyHandlesShareOneResultAndTheRestAreNamed(t *testing.T) {
	files := map[string]string{}
	var calls []llmtest.Reply
	for i := range 40 {
		files[fmt.Sprint(i)], calls = prose(i, 600), append(calls, opens(fmt.Sprint(i)))
	}
	_, recall := afterWork(t, files, calls...)
	got := recall(`{"handle":"2-999"}`)
	requireContains(t, got, "; next offset=", "No room for the rest; recall handle=")
	if size := tokens.For("").Count(got); size > 12_000 || size < 9000 {
		t.Errorf("the result has %d tokens", size)
	}
}

func TestRecallMarksAResultThatALaterCallMayHaveChanged(t *testing.T) {
	files := map[string]string{"retry.go": retrySource, "notes.md": "The ferry leaves at dawn."}
	h, recall := afterWork(t, files, opens("retry.go"), opens("notes.md"), llmtest.Call("edit", `{"path":"./retry.go","text":"x"}`))
	stale := fmt.Sprintf("3 steps ago; a later call on the same target may have changed it: #%d", h[2]-2)
	requireContains(t, recall(fmt.Sprintf(`{"handle":%d}`, h[0])), stale+"]\n"+retrySource)
	requireContains(t, recall(`{"handle":0,"query":"Where is maxRetryAfter checked?"}`), fmt.Sprintf("[#%d open(retry.go), %s]\n%s", h[0], stale, retrySource))
	requireContains(t, recall(`{"query":"ferry"}`), "open(notes.md), 2 steps ago]\nThe ferry")
}

func TestRecallShowsCodeAsCode(t *testing.T) {
	written := strings.ReplaceAll(retrySource, "maxRetryAfter", "patience")
	h, recall := afterWork(t, map[string]string{"api": `{"content":` + strconv.Quote(retrySource) + `}`},
		opens("api"), llmtest.Call("edit", `{"path":"b.go","text":`+strconv.Quote(written)+`}`))
	requireContains(t, recall(`{"query":"maxRetryAfter"}`), retrySource)
	requireContains(t, recall(`{"query":"patience"}`), written)
	requireContains(t, recall(fmt.Sprintf(`{"handle":%d}`, h[1]-2)), written)
	requireContains(t, recall(fmt.Sprintf(`{"handle":%d}`, h[0])), strconv.Quote(retrySource)) // a result comes back byte for byte
}

func TestASearchGoesOnFromAnOffsetAndNeverFindsItself(t *testing.T) {
	files := map[string]string{}
	var calls []llmtest.Reply
	for i := range 20 {
		files[fmt.Sprint(i)], calls = fmt.Sprintf("ferry %d. ", i)+strings.Repeat("calm ", 60), append(calls, opens(fmt.Sprint(i)))
	}
	_, recall := afterWork(t, files, append(calls, llmtest.Call("recall", `{"query":"ferry zeppelin"}`))...)
	first := recall(`{"query":"ferry"}`)
	_, offset, _ := strings.Cut(strings.TrimSuffix(first, "]"), "repeat the query with offset=")
	both := first + recall(`{"query":"ferry","offset":`+offset+`}`)
	for _, text := range files {
		if n := strings.Count(both, text); n != 1 {
			t.Errorf("%.9q is shown %d times", text, n)
		}
	}
	requireContains(t, recall(`{"query":"zeppelin"}`), "Nothing in the log")
}

func TestReadingOnIsNoChange(t *testing.T) {
	open := tools.New("open", "", func(_ context.Context, arguments map[string]string) (string, error) {
		return "Page " + arguments["page"], nil
	})
	open.Idempotent = true
	model := llmtest.New(llmtest.Call("open", `{"path":"a.go","page":"1"}`), llmtest.Call("open", `{"path":"a.go","page":"2"}`),
		llmtest.Call("recall", `{"handle":3}`), llmtest.Say("done"))
	run(t, agent.Config{Model: model, Tools: []tools.Tool{open}}, "Read.")
	requireContains(t, newest(lastStep(model)).Text, "steps ago]\nPage 1")
}
