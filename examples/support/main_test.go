package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory/sqlite"
)

// storeVariable makes the test binary a server on the store that it names.
const storeVariable = "SUPPORT_TEST_STORE"

func TestMain(m *testing.M) {
	path := os.Getenv(storeVariable)
	if path == "" {
		os.Exit(m.Run())
	}
	log.SetFlags(0)
	desk := must(newDesk(llmtest.Respond(staff), must(sqlite.Open(context.Background(), path))))
	fmt.Println(httptest.NewServer(routes(desk)).URL)
	_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed, or the test is
}

// staff plays every member, from nothing but the prompt.
func staff(_ context.Context, req *llm.Request) llmtest.Reply {
	prompt, last := llmtest.Text(req), req.Messages[len(req.Messages)-1]
	role := req.Messages[0].Text
	handTo := func(role string) llmtest.Reply { return llmtest.Call("handoff", `{"role":"`+role+`"}`) }
	aboutRouter := strings.Contains(prompt, "router")
	switch {
	case strings.Contains(role, "Hand the customer") && aboutRouter:
		return handTo("tech")
	case strings.Contains(role, "Hand the customer"):
		return handTo("billing")
	case strings.Contains(role, "technical"):
		return llmtest.Say("Restart it.")
	case aboutRouter:
		return handTo("triage")
	case last.Text == "Any news?":
		return llmtest.Say("It has been paid.")
	case strings.HasPrefix(last.Text, "{"): // the customer's answer
		return llmtest.Call("refund", last.Text)
	case last.Role == llm.Tool:
		return llmtest.Say(last.Text)
	}
	return llmtest.Call("ask_user", `{"question":"Which order?"}`)
}

// A service starts a process for each request, and kills it once it has answered.
type service struct {
	*testing.T
	store    string
	payments bytes.Buffer
}

func (s *service) post(path, header, who string, body any) (status int, r reply) {
	s.Helper()
	server := exec.CommandContext(s.Context(), os.Args[0])
	server.Env, server.Stderr = append(os.Environ(), storeVariable+"="+s.store), &s.payments
	must(server.StdinPipe())
	out := bufio.NewReader(must(server.StdoutPipe()))
	if err := server.Start(); err != nil {
		s.Fatal(err)
	}
	defer func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}()
	url := strings.TrimSpace(must(out.ReadString('\n')))
	req := must(http.NewRequestWithContext(s.Context(), http.MethodPost, url+path, bytes.NewReader(must(json.Marshal(body)))))
	req.Header.Set(header, who)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		s.Fatal(err)
	}
	defer resp.Body.Close()
	_ = json.NewDecoder(resp.Body).Decode(&r) // a refusal is plain text
	return resp.StatusCode, r
}

func (s *service) expect(r reply, want ...string) reply {
	s.Helper()
	got := r.Answers
	for _, call := range r.Waiting {
		got = append(got, call.Question+call.WaitsFor)
	}
	if !slices.Equal(got, want) {
		s.Fatalf("got %q, want %q\n%s", got, want, &s.payments)
	}
	return r
}

func (s *service) chat(customer, text string, want ...string) reply {
	s.Helper()
	_, r := s.post("/chat", "X-Customer", customer, text)
	return s.expect(r, want...)
}

func TestConversationsSurviveAKillAfterEveryTurn(t *testing.T) {
	s := &service{T: t, store: filepath.Join(t.TempDir(), "support.db")}
	s.chat("ann", "I want my money back.", "Which order?")
	s.chat("bob", "So do I.", "Which order?")
	large := verdict{Call: s.chat("ann", `{"order":"A-17","dollars":250}`, "manager").Waiting[0], Approve: true}
	s.chat("bob", `{"order":"B-2","dollars":100}`, "Refunded.")
	s.chat("ann", "Any news?", "manager")

	if status, _ := s.post("/decide", "X-Customer", "ann", large); status == http.StatusOK {
		t.Error("a customer approved her own refund")
	}
	_, decided := s.post("/decide", "X-Manager", "meg", large)
	s.expect(decided, "Refunded.", "It has been paid.")
	if status, _ := s.post("/decide", "X-Manager", "meg", large); status == http.StatusOK {
		t.Error("a refund was approved twice")
	}
	s.chat("ann", "Now my router is off.", "Restart it.")

	want := `paid $100 to "bob" for "B-2"` + "\n" + `paid $250 to "ann" for "A-17"` + "\n"
	if got := s.payments.String(); got != want {
		t.Errorf("the payments are\n%s", got)
	}
}
