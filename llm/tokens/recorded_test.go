package tokens_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentteam/agentteam/llm/tokens"
)

// recordedTexts returns the texts and tool arguments of the recorded runs, or
// skips the test where there are none.
func recordedTexts(tb testing.TB) []string {
	tb.Helper()
	paths, _ := filepath.Glob("../../../shared/runs/*.json")
	if len(paths) == 0 {
		tb.Skip("no recorded runs in ../shared")
	}
	var texts []string
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		var run struct {
			Messages []struct {
				Content string
				Calls   []struct{ Function struct{ Arguments string } } `json:"tool_calls"`
			}
		}
		if err := json.Unmarshal(data, &run); err != nil {
			tb.Fatal(err)
		}
		for _, m := range run.Messages {
			texts = append(texts, m.Content)
			for _, call := range m.Calls {
				texts = append(texts, call.Function.Arguments)
			}
		}
	}
	return texts
}

func TestCountEqualsTiktokenOnRecordedRuns(t *testing.T) {
	texts := recordedTexts(t)
	for _, encoding := range encodings {
		t.Run(encoding, func(t *testing.T) {
			t.Parallel()
			for _, text := range texts {
				checkCount(t, encoding, text)
			}
		})
	}
}

func BenchmarkCountRecordedRuns(b *testing.B) {
	texts := recordedTexts(b)
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	for name, counter := range map[string]func() *tokens.Counter{
		"cold": tokens.Unloaded,
		"warm": func() *tokens.Counter { return tokens.For("") },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				b.StopTimer()
				c := counter()
				c.Count("loads the vocabulary")
				b.StartTimer()
				for _, text := range texts {
					c.Count(text)
				}
			}
		})
	}
}
