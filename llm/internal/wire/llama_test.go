package wire_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
)

func TestIntegrationLlamaServerSpeaksEachAPI(t *testing.T) {
	url := os.Getenv("AGENTTEAM_TEST_LLAMA_URL")
	if url == "" {
		t.Skip("AGENTTEAM_TEST_LLAMA_URL is not set")
	}
	eachAPI(t, func(t *testing.T, api string) {
		m := connect(t, api, options{name: "smollm2", url: url + "/v1"})
		if err := m.Discover(t.Context()); err != nil || m.Info().Assumed {
			t.Fatalf("discovered %+v, %v", m.Info(), err)
		}

		earlier := wiretest.Calling("a", "b")
		earlier.Text = "Let me look."
		req := wiretest.Ask(wiretest.System("Be brief."), wiretest.User("Read a.go."), wiretest.User("It is Go."), earlier, wiretest.Result("a"), wiretest.Result("b"), wiretest.User("Describe it at length."))
		req.Stable, req.MaxOutput, req.TextOnly = 2, 16, true
		res := generate(t, m, req)
		if res.Message.Text == "" || len(res.Message.Calls) > 0 || res.Usage.Input == 0 || res.Usage.Output > req.MaxOutput {
			t.Errorf("got %+v, %+v", res.Message, res.Usage)
		}

		req.Messages = append(req.Messages, res.Message, wiretest.User("Thanks."))
		if next := generate(t, m, req); next.Usage.Cached < res.Usage.Input/2 || next.Usage.Input <= res.Usage.Input {
			t.Errorf("after %+v, the next step used %+v", res.Usage, next.Usage)
		}

		story := &llm.Request{Messages: []*llm.Message{wiretest.User("Write a very long story.")}, MaxOutput: 16}
		if res := generate(t, m, story); res.Stop != llm.StopLength {
			t.Errorf("a reply of %d tokens stopped with %q", res.Usage.Output, res.Stop)
		}

		window := m.Info().Window
		_, err := m.Generate(t.Context(), wiretest.Ask(wiretest.User(strings.Repeat("word ", window))), nil)
		if e, ok := errors.AsType[*llm.Error](err); !ok || !errors.Is(err, llm.ErrOverflow) || e.Window != window || e.Prompt < window {
			t.Errorf("got %#v, want an overflow of a window of %d", err, window)
		}
	})
}
