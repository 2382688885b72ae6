package wire_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
)

var report = llm.File{Name: "report.pdf", MediaType: llm.PDF, Data: []byte("%PDF-1.4\n1 0 obj <</Type/Pages/Kids[]/Count 1>> endobj")}

func filesIn(req *llm.Request) (files []llm.File) {
	for _, m := range req.Messages {
		files = append(files, m.Files...)
	}
	return files
}

func TestFilesTravelInTasksAndResults(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		files := []llm.File{report}
		b := plainBench(t, api, usualModels[api])
		generate(t, b, wiretest.Ask(&llm.Message{Role: llm.User, Files: files}, wiretest.Calling("a", "b"),
			&llm.Message{Role: llm.Tool, CallID: "a", Files: files}, wiretest.Result("b")))
		if got := filesIn(b.received()); !reflect.DeepEqual(got, []llm.File{report, report}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAPDFGivenAsAnImageGoesAsAFile(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		for _, label := range []string{llm.PDF, "image/png"} {
			b := plainBench(t, api, usualModels[api])
			generate(t, b, wiretest.Ask(&llm.Message{Role: llm.User, Text: "Read.", Images: []llm.Image{{MediaType: label, Data: report.Data}}}))
			if got := filesIn(b.received()); len(got) != 1 || string(got[0].Data) != string(report.Data) {
				t.Errorf("as %s: got %+v", label, got)
			}
		}
	})
}

func TestARefusedFileFailsATaskAndBarsNoConversation(t *testing.T) {
	refusal := wiretest.Refusal("unsupported content[].type")
	m, _ := scripted(t, "chat", refusal)
	_, err := m.Generate(t.Context(), wiretest.Ask(&llm.Message{Role: llm.User, Files: []llm.File{report}}), nil)
	if !errors.Is(err, llm.ErrRejected) || !strings.Contains(err.Error(), "holds a PDF") {
		t.Errorf("got %v", err)
	}

	m, script := scripted(t, "chat", refusal, wiretest.Answer{Body: `{"choices":[{"message":{"content":"Fine."},"finish_reason":"stop"}]}`})
	res := generate(t, m, wiretest.Ask(wiretest.User("Go."), wiretest.Calling("a"), &llm.Message{Role: llm.Tool, CallID: "a", Files: []llm.File{report}}))
	const note = `the file "report.pdf" was left out: unsupported content[].type`
	if res.Warning != note || script.Last().Get("messages.2.content").Str != "["+note+"]" {
		t.Errorf("warned %q, and sent %s", res.Warning, script.Last())
	}
}

func TestAPDFIsNotSentWhereItWouldBeIgnored(t *testing.T) {
	b := plainBench(t, "anthropic", "qwen3")
	_, err := b.Generate(t.Context(), wiretest.Ask(&llm.Message{Role: llm.User, Files: []llm.File{report}}), nil)
	if !errors.Is(err, llm.ErrRejected) || !strings.Contains(err.Error(), "only Claude") || b.server.Stats().Requests > 0 {
		t.Errorf("got %v after %+v", err, b.server.Stats())
	}
}
