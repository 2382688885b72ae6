//go:build unix

package main_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
)

// A terminal is a tmux server of the test's own, with one pane.
type terminal struct {
	*user
	socket string
}

// inTerminal runs a shell command, in which $TEAMRUN is the program, and then prints its exit code.
func (u *user) inTerminal(command string) *terminal {
	if os.Getenv("AGENTTEAM_TEST_TMUX") == "" {
		u.Skip("AGENTTEAM_TEST_TMUX is not set")
	}
	t := &terminal{u, filepath.Join(u.home, "s")}
	t.tmux("-f", os.DevNull, "new-session", "-d", "-x", "100", "-y", "24", "sh", "-c", "trap : INT; "+command+"; echo exit $?; sleep 600")
	u.Cleanup(func() { t.tmux("kill-server") })
	return t
}

func (t *terminal) tmux(args ...string) string {
	t.Helper()
	cmd := exec.Command(os.Getenv("AGENTTEAM_TEST_TMUX"), append([]string{"-u", "-S", t.socket}, args...)...)
	cmd.Dir, cmd.Env = t.dir, append([]string{"TEAMRUN=" + program}, t.env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("tmux %q: %v\n%s", args, err, out)
	}
	return string(out)
}

// shows waits until the screen holds all the parts, and returns it.
func (t *terminal) shows(parts ...string) string {
	t.Helper()
	return t.await(fmt.Sprintf("%q", parts), func() (string, bool) {
		screen := t.tmux("capture-pane", "-p")
		for _, part := range parts {
			if !strings.Contains(screen, part) {
				return screen, false
			}
		}
		return screen, true
	})
}

func TestIntegrationLiveTableOf500Agents(t *testing.T) {
	for _, noColor := range []string{"", "1"} {
		t.Run("NO_COLOR="+noColor, func(t *testing.T) {
			u := newUser(t)
			var members strings.Builder
			for i := range 500 {
				fmt.Fprintf(&members, "  - {role: agent-%d, instructions: %s}\n", i, []string{"Hurry.", "Linger."}[min(i/20, 1)])
			}
			u.write("team.yaml", "objective: Wait\nmembers:\n"+members.String())
			p := u.serve(llmtest.ServerConfig{}, func(ctx context.Context, req *llm.Request) llmtest.Reply {
				if strings.Contains(llmtest.Text(req), "Linger.") {
					<-ctx.Done()
				}
				return llmtest.Say("done")
			})
			term := u.inTerminal("NO_COLOR=" + noColor + " $TEAMRUN run team.yaml --base-url " + p.url)
			term.shows("CONTEXT", "agent-27", "█", "8 running, 20 done, 472 pending")
			if colored := strings.Contains(term.tmux("capture-pane", "-p", "-e"), "\x1b["); colored != (noColor == "") {
				t.Errorf("colour: %t", colored)
			}

			term.tmux("resize-window", "-x", "48", "-y", "8")
			term.shows("CTX", "agent-20", "8 running")
			term.tmux("resize-window", "-x", "100", "-y", "40")
			if screen := term.shows("CONTEXT", "agent-27", "472 pending"); strings.Count(screen, "8 running") != 1 {
				t.Errorf("an old frame was left behind:\n%s", screen)
			}

			term.tmux("send-keys", "C-c")
			term.shows("480 more", "teamrun resume", "exit 130")
		})
	}
}

func TestIntegrationApprovalsAtTheTerminal(t *testing.T) {
	for answer, want := range map[string]string{"y": "exit 0", "a": "exit 0", "n too risky": "denied this call: too risky", "l": "exit 3", "C-c": "exit 130"} {
		t.Run(answer[:1], func(t *testing.T) {
			u := newUser(t)
			u.write("team.yaml", scribe)
			p := u.serve(llmtest.ServerConfig{}, callsOnce("write_file", note))
			term := u.inTerminal("$TEAMRUN run team.yaml --trust --base-url " + p.url)
			term.shows("scribe wants to call write_file", `+hello \u001b[2J`, "Allow it?")
			term.tmux("send-keys", answer, "Enter")
			term.shows(want, "exit ")
			if written := u.read("note.txt") != ""; written != (answer == "y" || answer == "a") {
				t.Errorf("written: %t", written)
			}
		})
	}
}

func TestIntegrationARunLeavesTypedInputAlone(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", pair)
	typed := make(chan struct{})
	p := u.serve(llmtest.ServerConfig{}, func(ctx context.Context, _ *llm.Request) llmtest.Reply {
		select {
		case <-typed:
		case <-ctx.Done():
		}
		return llmtest.Say("done")
	})
	term := u.inTerminal("$TEAMRUN run team.yaml --base-url " + p.url + `; read -r line; echo "the shell read [$line]"`)
	term.shows("1 running")
	term.tmux("send-keys", "next command", "Enter")
	close(typed)
	term.shows("the shell read [next command]")
}

func TestIntegrationAChatAsksForApprovalBetweenMessages(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", scribe)
	p := u.serve(llmtest.ServerConfig{}, callsOnce("write_file", note))
	term := u.inTerminal("$TEAMRUN chat team.yaml --trust --base-url " + p.url)
	term.shows("Ctrl-D ends the chat", ">")
	term.tmux("send-keys", "Write it.", "Enter")
	term.shows("Allow it?")
	term.tmux("send-keys", "n too risky", "Enter")
	term.shows("denied this call: too risky")
	term.tmux("send-keys", "Why?", "Enter", "C-d")
	term.shows("exit 0")
	u.teamrun(0, "inspect", "last").prints("Turn 2: done", "Message: Why?")
}
