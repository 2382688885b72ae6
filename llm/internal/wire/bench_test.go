package wire_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
)

// BenchmarkStep sends about 100,000 tokens of history over loopback. The time includes the server's.
func BenchmarkStep(b *testing.B) {
	for _, api := range apis {
		b.Run(api, func(b *testing.B) {
			reply := samples[api].whole().Body
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				fmt.Fprint(w, reply)
			}))
			defer server.Close()
			m := connect(b, api, options{name: "m", url: server.URL})
			req := wiretest.Ask(wiretest.System("Be brief."), wiretest.User("Go."))
			for i := range 200 {
				id := "call_" + strconv.Itoa(i)
				req.Messages = append(req.Messages, wiretest.Calling(id), &llm.Message{Role: llm.Tool, CallID: id, Text: strings.Repeat("word ", 400)})
			}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := m.Generate(b.Context(), req, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
