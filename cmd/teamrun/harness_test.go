package main_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
)

// program is the built teamrun, which all the tests drive as a person would.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "teamrun")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	program = filepath.Join(dir, "teamrun.exe")
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", race), "-buildvcs=false", "-o", program, ".").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

// A user has a home, a folder to work in, and no key.
type user struct {
	*testing.T
	home, dir string
	env       []string
	stdin     string
	stdout    *os.File // if set, in the place of a transcript
}

func newUser(t *testing.T) *user {
	t.Parallel()
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("teamrun tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(outside.Close)
	u := &user{T: t, home: t.TempDir(), dir: t.TempDir()}
	u.env = []string{
		"HOME=" + u.home, "XDG_STATE_HOME=" + u.home, "PATH=" + os.Getenv("PATH"),
		"HTTPS_PROXY=" + outside.URL, "HTTP_PROXY=" + outside.URL, "GORACE=atexit_sleep_ms=0",
	}
	return u
}

func (u *user) write(name, text string) {
	u.Helper()
	if err := os.WriteFile(filepath.Join(u.dir, name), []byte(text), 0o600); err != nil {
		u.Fatal(err)
	}
}

// read returns a file of the folder, or "" if there is none.
func (u *user) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(u.dir, name))
	return string(data)
}

// stored returns the bytes of the default store.
func (u *user) stored() string {
	u.Helper()
	var all []byte
	for _, suffix := range []string{"", "-wal"} {
		data, _ := os.ReadFile(filepath.Join(u.home, "teamrun", "runs.db"+suffix))
		all = append(all, data...)
	}
	if len(all) == 0 {
		u.Fatal("there is no store")
	}
	return string(all)
}

// A process is a teamrun that has been started.
type process struct {
	*exec.Cmd
	user           *user
	stdout, stderr transcript
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

func (u *user) start(args ...string) *process {
	u.Helper()
	p := &process{Cmd: exec.CommandContext(u.Context(), program, args...), user: u}
	p.Dir, p.Env, p.Stdin, p.Stdout, p.Stderr = u.dir, u.env, strings.NewReader(u.stdin), &p.stdout, &p.stderr
	if u.stdout != nil {
		p.Stdout = u.stdout
	}
	if err := p.Start(); err != nil {
		u.Fatal(err)
	}
	return p
}

// exits waits for the process to end with a code.
func (p *process) exits(code int) *process {
	p.user.Helper()
	_ = p.Wait()
	if got := p.ProcessState.ExitCode(); got != code {
		p.user.Fatalf("%q exited with %d, not %d\nstdout: %s\nstderr: %s", p.Args[1:], got, code, &p.stdout, &p.stderr)
	}
	return p
}

func (u *user) teamrun(code int, args ...string) *process {
	u.Helper()
	return u.start(args...).exits(code)
}

func (p *process) says(parts ...string) *process {
	p.user.Helper()
	p.user.wantAll(p.stderr.String(), parts...)
	return p
}

func (p *process) prints(parts ...string) *process {
	p.user.Helper()
	p.user.wantAll(p.stdout.String(), parts...)
	return p
}

func (u *user) wantAll(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.Errorf("no %q in:\n%s", part, text)
		}
	}
}

type result struct {
	RunID                 string `json:"run_id"`
	Status, Output, Error string
	Usage                 struct {
		Input int      `json:"input_tokens"`
		Cost  *float64 `json:"cost_usd"`
	}
	Agents []struct {
		Role, Status       string
		Steps, Compactions int
	}
	Approvals []struct{ Key string }
}

func decode[T any](p *process) (value T) {
	p.user.Helper()
	if err := json.Unmarshal([]byte(p.stdout.String()), &value); err != nil {
		p.user.Fatalf("%v in:\n%s", err, &p.stdout)
	}
	return value
}

// await polls for something that another process does.
func (u *user) await(what string, look func() (seen string, ok bool)) string {
	u.Helper()
	ctx, cancel := context.WithTimeout(u.Context(), time.Minute)
	defer cancel()
	for tick := time.Tick(20 * time.Millisecond); ; {
		seen, ok := look()
		if ok {
			return seen
		}
		select {
		case <-tick:
		case <-ctx.Done():
			u.Fatalf("waited in vain for %s; saw:\n%s", what, seen)
		}
	}
}

// A provider serves a scripted model, and notes what reaches it.
type provider struct {
	url      string
	model    *llmtest.Model
	received transcript // the address and headers of each request
}

func (u *user) serve(cfg llmtest.ServerConfig, respond func(context.Context, *llm.Request) llmtest.Reply) *provider {
	p := &provider{model: llmtest.Respond(respond)}
	server := llmtest.NewServer(p.model, cfg)
	target, _ := url.Parse(server.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // teamrun hung up
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(&p.received, r.URL, r.Header)
		body, _ := io.ReadAll(r.Body) // or the first bytes of the reply would close it under the proxy
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}))
	u.Cleanup(front.Close)
	u.Cleanup(server.Close)
	p.url = front.URL + "/v1"
	return p
}

func says(text string) func(context.Context, *llm.Request) llmtest.Reply {
	return func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Say(text) }
}

// callsOnce makes one call, and answers with its result.
func callsOnce(tool, arguments string) func(context.Context, *llm.Request) llmtest.Reply {
	return func(_ context.Context, req *llm.Request) llmtest.Reply {
		for _, m := range req.Messages {
			if m.Role == llm.Tool {
				return llmtest.Say("The tool said: " + m.Text)
			}
		}
		return llmtest.Call(tool, arguments)
	}
}

const (
	pair = `objective: Explain the retry logic
members:
  - role: reader
    instructions: Find the retry logic.
    tools: [list_files, read_file, grep]
  - role: writer
    instructions: Write the explanation.
    needs: [reader]
`
	scribe = `objective: Leave a note
members:
  - role: scribe
    tools: [write_file]
`
	note = `{"path":"note.txt","content":"hello \u001b[2J"}`
)
