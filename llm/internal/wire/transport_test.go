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

// longRequest has more pieces than one system call takes, and more bytes than a socket's buffer.
func longRequest() *llm.Request {
	req := wiretest.Ask(wiretest.System("Be brief."), wiretest.User("Go."))
	for i := range 1000 {
		id := "call_" + strconv.Itoa(i)
		req.Messages = append(req.Messages, wiretest.Calling(id), &llm.Message{Role: llm.Tool, CallID: id, Text: strings.Repeat(id, i)})
	}
	return req
}

func TestALongRequestArrivesWholeOverEveryProtocolAndOnASecondConnection(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		req := longRequest()
		reference, script := scripted(t, api, samples[api].whole())
		generate(t, reference, req)
		want := script.Last().Raw

		for _, protocol := range []string{"HTTP/1.1", "HTTP/2.0"} {
			const requests, dropped = 3, 2
			arrived := make(chan struct{}, requests)
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, err := io.ReadAll(r.Body)
				if err != nil || string(body) != want || r.Proto != protocol {
					t.Errorf("%s: got %d bytes of %d over %s: %v", protocol, len(body), len(want), r.Proto, err)
				}
				arrived <- struct{}{}
				if len(arrived) == dropped {
					panic(http.ErrAbortHandler)
				}
				fmt.Fprint(w, samples[api].whole().Body)
			}))
			var client *http.Client // the model's own, unless it must trust a certificate
			if protocol == "HTTP/2.0" {
				server.EnableHTTP2, server.Config.HTTP2 = true, &http.HTTP2Config{MaxReadFrameSize: 16 << 10}
				server.StartTLS()
				client = server.Client()
			} else {
				server.Start()
			}
			m := connect(t, api, options{name: "m", url: server.URL, client: client})
			generate(t, m, req)
			generate(t, m, req)
			server.Close()
			if len(arrived) != requests {
				t.Errorf("%s: %d requests arrived, want %d", protocol, len(arrived), requests)
			}
		}
	})
}
