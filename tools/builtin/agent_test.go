package builtin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin"
)

// A worker is an agent in a bench's folder. It is made anew for each turn, as by a new
// process, so all that it knows is in its store.
type worker struct {
	bench
	store memory.Store
	asks  bool
	hooks []agent.Hooks

	approvals []memory.Approval
}

func (b bench) worker(asks bool) *worker {
	return &worker{bench: b, store: memory.NewInMemory(), asks: asks}
}

func call(tool string, a args) llm.ToolCall {
	arguments, _ := json.Marshal(a)
	return llm.ToolCall{Name: tool, Arguments: string(arguments)}
}

func readCall(name string) llm.ToolCall { return call("read_file", args{"path": name}) }

func writeCall(name, content string) llm.ToolCall {
	return call("write_file", args{"path": name, "content": content})
}

func editOfA(old, replacement string) llm.ToolCall {
	return call("edit_file", args{"path": "a", "old": old, "new": replacement})
}

// does makes the calls in one reply or, given none, approves those that wait. It
// returns the results that the model then reads.
func (w *worker) does(calls ...llm.ToolCall) (results string) {
	w.Helper()
	named, err := builtin.Named(w.dir, builtin.Names()...)
	w.must(err)
	for i := range named {
		named[i].NeedsApproval = named[i].NeedsApproval && w.asks
	}
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		if req.Messages[len(req.Messages)-1].Role != llm.Tool {
			return llmtest.Reply{Calls: calls}
		}
		for i := len(req.Messages) - 1; req.Messages[i].Role == llm.Tool; i-- {
			results = req.Messages[i].Text + "\n" + results
		}
		return llmtest.Say("Done.")
	})
	a, err := agent.New(agent.Config{Model: model, Tools: named, Store: w.store, Hooks: w.hooks})
	w.must(err)
	session, err := a.Session("work")
	w.must(err)

	var result *agent.Result
	if len(calls) > 0 {
		result, err = session.Run(w.Context(), "Go on.")
	} else {
		for _, approval := range w.approvals {
			w.must(session.Decide(w.Context(), approval, agent.Decision{Approve: true}))
		}
		result, err = session.Resume(w.Context())
	}
	if !errors.Is(err, agent.ErrPaused) {
		w.must(err)
	}
	w.approvals = result.Approvals
	return results
}

func (w *worker) learns(want string, calls ...llm.ToolCall) {
	w.Helper()
	if got := w.does(calls...); !strings.Contains(got, want) {
		w.Errorf("the model read %q, want %q", got, want)
	}
}

func (b bench) personSaves(name, text string) {
	b.must(os.WriteFile(b.path(name), []byte(text), 0o644))
}

func TestAChangeMadeWhileAWriteWaitsIsKept(t *testing.T) {
	for _, write := range []llm.ToolCall{writeCall("a", "two\n"), editOfA("one", "two"), writeCall("new", "two\n")} {
		for _, readFirst := range []bool{true, false} {
			b := newBench(t, files{"a": "one\n"})
			w := b.worker(true)
			if readFirst {
				w.does(readCall("a"), readCall("new"))
			}
			w.does(write)
			b.personSaves("a", "one\nmine\n")
			b.personSaves("new", "mine\n")
			w.learns("has changed since")
			b.holds("a", "one\nmine\n")
			b.holds("new", "mine\n")
		}
	}
}

func TestAnAgentMustReadWhatAnotherHasWritten(t *testing.T) {
	b := newBench(t, files{"a": "one\n"})
	first, second := b.worker(false), b.worker(false)
	first.does(readCall("a"))
	second.does(readCall("./a"))
	first.learns("Edited", editOfA("one", "first"))
	second.learns("has changed since", writeCall("a", "second\n"))
	second.learns("has changed since", readCall("a"), writeCall("a", "second\n")) // written before the read's result was known
	b.holds("a", "first\n")
	second.learns("Wrote", writeCall("a", "first\nsecond\n"))
	second.learns("1\tfirst\n2\tthird", editOfA("second", "third"), readCall("a"))
}

func TestOfSimultaneousWritersOneWins(t *testing.T) {
	b := newBench(t, files{"a": "one\n"})
	workers, results := make([]*worker, 8), make([]string, 8)
	for i := range workers {
		workers[i] = b.worker(false)
		workers[i].does(readCall("a"))
	}
	var group sync.WaitGroup
	for i, w := range workers {
		group.Go(func() { results[i] = w.does(writeCall("a", fmt.Sprint(i))) })
	}
	group.Wait()
	if all := strings.Join(results, ""); strings.Count(all, "Wrote") != 1 || strings.Count(all, "has changed since") != 7 {
		t.Errorf("the writers read:\n%s", all)
	}
	b.gives("list_files", args{}, "a\t1", "[files 1-1 of 1]")
}

func TestARemovedFileIsNotBroughtBackUnawares(t *testing.T) {
	b := newBench(t, files{"a": "one\n"})
	w := b.worker(true)
	w.does(readCall("a"))
	b.must(os.Remove(b.path("a")))
	w.learns("moved or removed", writeCall("a", "two\n"))
	w.does(writeCall("a", "two\n"))
	w.learns("Wrote")
}

func TestEachApprovalShowsTheDiffThatWillBeMade(t *testing.T) {
	b := newBench(t, files{"a": "one\n"})
	w := b.worker(true)
	previews := func(want ...string) {
		t.Helper()
		var got []string
		for _, approval := range w.approvals {
			got = append(got, approval.Preview)
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("asked about %q, want %q", got, want)
		}
	}
	w.does(editOfA("one", "two"), writeCall("b", "new\n"), writeCall("a", "three\n"), readCall("a"))
	previews("--- a\n+++ a\n@@ -1 +1 @@\n-one\n+two", "--- /dev/null\n+++ b (new file)\n@@ -0,0 +1 @@\n+new")
	w.does()
	previews("--- a\n+++ a\n@@ -1 +1 @@\n-two\n+three")
	w.learns("1\tthree")
}

func TestNobodyIsAskedAboutACallThatMustFail(t *testing.T) {
	w := newBench(t, files{"a": "code 4711\n"}).worker(true)
	w.hooks = []agent.Hooks{{Tool: func(ctx context.Context, call agent.ToolCall, next agent.ToolFunc) (tools.Result, error) {
		_, err := next(ctx, call)
		return tools.Result{}, errors.New(strings.ReplaceAll(err.Error(), "4711", "[hidden]"))
	}}}
	w.learns("1\tcode [hidden]", editOfA("code 0", "x"))
}

func TestTheEncodingOfAReadIsThatOfTheWrite(t *testing.T) {
	b := newBench(t, files{"de": "Gr\xf6\xdfe\n"})
	w := b.worker(false)
	w.does(readCall("de"))
	w.learns("wrong encoding", call("write_file", args{"path": "de", "content": `Gr\xF6\xDFe`, "encoding": "windows-1252"}))
	w.learns("Größe", call("read_file", args{"path": "de", "encoding": "windows-1252"}))
	w.does(writeCall("de", "Größe\nMaß\n"))
	b.holds("de", "Gr\xf6\xdfe\nMa\xdf\n")
}

func TestAnAgentMayRewriteAnIgnoredFileOnlyWhileItIsItsOwn(t *testing.T) {
	b := newBench(t, files{".gitignore": "out/"})
	w := b.worker(false)
	w.does(writeCall("out/report", "one"))
	w.learns("Wrote", writeCall("out/report", "two"))
	b.personSaves("out/report", "mine")
	w.learns("git ignores it", writeCall("out/report", "three"))
}
