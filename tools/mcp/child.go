package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// exitGrace is how long a child gets to exit once its input is closed. After SIGTERM it gets half of that.
const exitGrace = 2 * time.Second

// A child is the transport to a server's process. Writing to it writes to its input.
type child struct {
	io.WriteCloser
	server  Server
	session *session
	cmd     *exec.Cmd
}

// Connect starts the process, which is stopped when life ends.
func (c *child) Connect(life context.Context) (sdk.Connection, error) {
	s := c.server
	cmd := exec.CommandContext(life, s.Command[0], s.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.Dir, s.inherited(), c.session.stderr
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value.Reveal())
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = exitGrace / 2 // also for a grandchild that holds stderr open
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c.cmd, c.WriteCloser = cmd, stdin
	transport := sdk.IOTransport{Reader: c.session.in.lines(io.NopCloser(stdout)), Writer: c, MaxLineLength: -1}
	return transport.Connect(life)
}

// Close ends the process.
func (c *child) Close() error {
	_ = c.WriteCloser.Close()
	defer time.AfterFunc(exitGrace, c.session.kill).Stop()
	if err := c.cmd.Wait(); c.cmd.ProcessState == nil {
		return errors.Join(errors.New("the process has not ended"), err)
	}
	return nil // gone, which is all that was asked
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

// lastWords keeps the end of a child's standard error and stray output, which says why it died.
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
	text = strings.TrimSpace(text)
	if text == "" {
		return err
	}
	return fmt.Errorf("%w; its standard error ended with:\n%s", err, text)
}
