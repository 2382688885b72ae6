package mcp

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/llm"
)

// exitGrace is how long a child gets to exit once its input is closed, and again after SIGTERM.
const exitGrace = 2 * time.Second

// transport returns the way to the server. A child is killed when process ends.
func (s Server) transport(process context.Context, stderr *lastWords) sdk.Transport {
	if s.URL != "" {
		return &sdk.StreamableClientTransport{
			Endpoint:             s.URL,
			HTTPClient:           &http.Client{Transport: withHeaders(s.Headers), CheckRedirect: sameOrigin},
			DisableStandaloneSSE: true, // nothing here listens for what a server says unasked
		}
	}
	cmd := exec.CommandContext(process, s.Command[0], s.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.Dir, s.inherited(), stderr
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value.Reveal())
	}
	cmd.WaitDelay = exitGrace / 4 // for a grandchild that holds stderr open
	return &sdk.CommandTransport{Command: cmd, TerminateDuration: exitGrace}
}

// inherited never returns nil, which exec takes to mean the whole environment.
func (s Server) inherited() []string {
	env := []string{}
	for _, name := range s.Inherit {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

type withHeaders map[string]llm.Secret

func (h withHeaders) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range h {
		req.Header.Set(name, strings.TrimSpace(value.Reveal()))
	}
	return http.DefaultTransport.RoundTrip(req)
}

// sameOrigin refuses a redirect that would take the headers elsewhere.
func sameOrigin(req *http.Request, via []*http.Request) error {
	if first := via[0].URL; req.URL.Scheme != first.Scheme || req.URL.Host != first.Host {
		return fmt.Errorf("redirected to another host; if you trust %s://%s, use its URL", req.URL.Scheme, req.URL.Host)
	}
	if len(via) >= 10 {
		return fmt.Errorf("redirected %d times", len(via))
	}
	return nil
}

// lastWords keeps the end of a child's standard error, which says why it died.
type lastWords struct {
	mu   sync.Mutex
	tail []byte
	cut  bool
}

const lastWordsBytes = 2048

func (w *lastWords) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tail = append(w.tail, p...)
	if over := len(w.tail) - lastWordsBytes; over > 0 {
		w.tail, w.cut = append(w.tail[:0], w.tail[over:]...), true
	}
	return len(p), nil
}

// explain adds them to err.
func (w *lastWords) explain(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := string(w.tail)
	if w.cut { // Half a key would not be recognised as one, so start at a whole line.
		_, text, _ = strings.Cut(text, "\n")
	}
	if text = strings.TrimSpace(text); text == "" {
		return err
	}
	return fmt.Errorf("%w; its standard error ended with:\n%s", err, text)
}
