package main_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/team/runs"
)

type server struct {
	*process
	url, token string
}

func (u *user) startServer(p *provider, flags ...string) *server {
	args := []string{"serve", "team.yaml", "--trust", "--addr", "127.0.0.1:0", "--model", "m", "--window", "32000", "--base-url", p.url}
	s := &server{process: u.start(append(args, flags...)...)}
	s.url = s.await(`at (http://\S+),`)
	return s
}

// await returns the group of a pattern, once the server has printed it.
func (s *server) await(pattern string) string {
	return s.user.await(pattern, func() (string, bool) {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(s.stderr.String()); match != nil {
			return match[1], true
		}
		return s.stderr.String(), false
	})
}

func (s *server) request(status int, method, path, body string) string {
	s.user.Helper()
	r, _ := http.NewRequestWithContext(s.user.Context(), method, s.url+path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		s.user.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		s.user.Fatalf("%s %s: %s %s", method, path, response.Status, text)
	}
	return string(text)
}

func TestServeSavesItsRunsOnSIGTERMAndTakesThemUpAgain(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", scribe)
	var calls atomic.Int32
	asked := make(chan struct{})
	p := u.serve(llmtest.ServerConfig{}, func(ctx context.Context, req *llm.Request) llmtest.Reply {
		if calls.Add(1) == 1 {
			close(asked)
			<-ctx.Done()
		}
		return callsOnce("write_file", note)(ctx, req)
	})

	first := u.startServer(p)
	first.request(http.StatusUnauthorized, "POST", "/runs", `{"task":"Write"}`)
	first.token = first.await(`Token: (\S+) `)
	var run result
	_ = json.Unmarshal([]byte(first.request(http.StatusAccepted, "POST", "/runs", `{"task":"Write","labels":{"dir":"/"}}`)), &run)
	<-asked
	_ = first.Process.Signal(syscall.SIGTERM)
	first.exits(0)

	u.env = append(u.env, "TEAMRUN_TOKEN=open-sesame")
	second, path := u.startServer(p), "/runs/"+run.RunID
	second.token = "open-sesame"
	u.await("the pause", func() (string, bool) {
		text := second.request(http.StatusOK, "GET", path, "")
		return text, strings.Contains(text, `"key":"scribe@1.1"`)
	})
	second.request(http.StatusAccepted, "POST", path+"/decisions", `{"key":"scribe@1.1","approve":true}`)
	u.wantAll(second.request(http.StatusOK, "GET", path+"/events", ""), "event: run_suspended", "event: run_finished")
	if !strings.HasPrefix(u.read("note.txt"), "hello") || strings.Contains(second.stderr.String(), second.token) {
		t.Errorf("the note is %q, and the server said: %s", u.read("note.txt"), &second.stderr)
	}

	var served, printed any
	_ = json.Unmarshal([]byte(second.request(http.StatusOK, "GET", path, "")), &served)
	printed = decode[any](u.teamrun(0, "resume", run.RunID, "--json"))
	if !reflect.DeepEqual(served, printed) {
		t.Errorf("the server has\n%v\nand --json\n%v", served, printed)
	}
}

func TestServersOfOneNameTakeUpOnlyTheirOwnScopesRuns(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", scribe)
	silent := u.serve(llmtest.ServerConfig{}, func(ctx context.Context, _ *llm.Request) llmtest.Reply {
		<-ctx.Done()
		return llmtest.Reply{}
	})
	serveIn := func(p *provider, scope string) *server {
		s := u.startServer(p, "--name", "shared", "--scope", scope, "--store", "runs.db")
		s.token = s.await(`Token: (\S+) `)
		return s
	}
	savedIn := func(scope string) string {
		s := serveIn(silent, scope)
		var run result
		_ = json.Unmarshal([]byte(s.request(http.StatusAccepted, "POST", "/runs", `{"task":"Write"}`)), &run)
		_ = s.Process.Signal(syscall.SIGTERM)
		s.exits(0)
		return run.RunID
	}
	anns, bobs := savedIn("ann"), savedIn("bob") // the newer run would be taken up first
	store, err := sqlite.Open(t.Context(), filepath.Join(u.dir, "runs.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	newestOfBobs := func() int {
		entry, err := memory.Last(t.Context(), store, memory.RunLog(bobs), "")
		if err != nil {
			t.Fatal(err)
		}
		return entry.Pos
	}
	before := newestOfBobs()

	s := serveIn(u.serve(llmtest.ServerConfig{}, callsOnce("write_file", note)), "ann")
	u.await("the pause", func() (string, bool) {
		text := s.request(http.StatusOK, "GET", "/runs/"+anns, "")
		return text, strings.Contains(text, `"key":"scribe@1.1"`)
	})
	_ = s.Process.Signal(syscall.SIGTERM)
	s.exits(0)
	if newestOfBobs() != before {
		t.Error("ann's server took up bob's run")
	}
}

func TestServersOfDifferentScopesHaveDifferentNames(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", scribe)
	p := u.serve(llmtest.ServerConfig{}, callsOnce("write_file", note))
	store, err := sqlite.Open(t.Context(), filepath.Join(u.dir, "runs.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	nameIn := func(scope string) string {
		s := u.startServer(p, "--scope", scope, "--store", "runs.db")
		s.token = s.await(`Token: (\S+) `)
		var run result
		_ = json.Unmarshal([]byte(s.request(http.StatusAccepted, "POST", "/runs", `{"task":"Write"}`)), &run)
		_ = s.Process.Signal(syscall.SIGTERM)
		s.exits(0)
		info, err := memory.InfoOf(t.Context(), store, run.RunID)
		if err != nil || info == nil {
			t.Fatalf("the run has no description: %v", err)
		}
		return info.Labels[runs.OwnerLabel]
	}
	if ann, bob, again := nameIn("ann"), nameIn("bob"), nameIn("ann"); ann == bob || ann != again {
		t.Errorf("the servers of ann, bob and ann are named %q, %q and %q", ann, bob, again)
	}
}

func TestServeSpeaksMCPOnStdio(t *testing.T) {
	u := newUser(t)
	u.write("Note taker.yaml", scribe)
	p := u.serve(llmtest.ServerConfig{}, callsOnce("write_file", note))
	cmd := exec.CommandContext(t.Context(), program, "serve", "Note taker.yaml", "--stdio", "--trust", "--model", "m", "--window", "32000", "--base-url", p.url)
	cmd.Dir, cmd.Env = u.dir, u.env
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
		},
	})
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		t.Fatal(err)
	}
	answer, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "ask_note_taker", Arguments: map[string]string{"task": "Write"}})
	if err != nil || answer.IsError || u.read("note.txt") == "" {
		t.Errorf("got %+v, %v", answer, err)
	}
	if err := session.Close(); err != nil {
		t.Errorf("the server ends with %v", err)
	}
}

func TestServeRefusesAnEmptyAddress(t *testing.T) {
	newUser(t).teamrun(2, "serve", "no-such-team", "--addr", "").says("--addr is empty")
}
