//go:build unix

package main_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
)

func TestPauseAndDecide(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", scribe)
	p := u.serve(llmtest.ServerConfig{}, callsOnce("write_file", note))
	pause := func() result {
		return decode[result](u.teamrun(3, "run", "team.yaml", "--trust", "--base-url", p.url, "--json").
			says("scribe wants to call write_file", `hello \u001b[2J`, "teamrun resume", "--approve all", "--deny all"))
	}

	run := pause()
	u.teamrun(3, "resume", run.RunID)
	u.teamrun(2, "resume", run.RunID, "--approve", "scribe@1.2").says(`did you mean "scribe@1.1"`)
	u.teamrun(2, "resume", run.RunID, "--approve", "all", "--deny", "all").says("both")
	u.teamrun(0, "resume", run.RunID, "--approve", "all", "--deny", run.Approvals[0].Key, "--reason", "not today").prints("denied", "not today")
	if run.Status != "paused" || u.read("note.txt") != "" {
		t.Fatalf("the call ran unapproved: %+v", run)
	}

	// The run needs neither its team file nor the working folder that it began in.
	run, home := pause(), u.dir
	if err := os.Remove(filepath.Join(home, "team.yaml")); err != nil {
		t.Fatal(err)
	}
	u.dir = t.TempDir()
	u.teamrun(0, "resume", run.RunID, "--approve", run.Approvals[0].Key)
	if u.dir = home; u.read("note.txt") != "hello \x1b[2J" {
		t.Errorf("the approved call wrote %q", u.read("note.txt"))
	}
}

func TestAToolIsAllowedForTheRestOfTheRun(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", "objective: Count\nmembers: [{role: scribe, tools: [write_file, edit_file, shell]}]")
	script := llmtest.New(
		llmtest.Call("write_file", `{"path": "n", "content": "1\n"}`),
		llmtest.Call("edit_file", `{"path": "n", "old": "1", "new": "2"}`),
		llmtest.Call("shell", `{"command": "echo \"one\"\necho two"}`),
		llmtest.Call("edit_file", `{"path": "n", "old": "2", "new": "3"}`),
		llmtest.Say("Counted."),
	)
	server := llmtest.NewServer(script, llmtest.ServerConfig{})
	defer server.Close()

	u.teamrun(3, "run", "team.yaml", "--trust", "--base-url", server.URL).says("+++ n (new file)", "  +1\n", "--allow write_file")
	u.teamrun(2, "resume", "last", "--allow", "edit_fiel").says(`did you mean "edit_file"`)
	u.teamrun(3, "resume", "last", "--allow", "write_file", "--allow", "edit_file").says("  $ echo \"one\"\n    echo two\n")
	u.teamrun(0, "resume", "last", "--deny", "all")
	if got := u.read("n"); got != "3\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestATaskOnStdinLosesNoCharacter(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", "members: [{role: echo}]")
	p := u.serve(llmtest.ServerConfig{}, func(_ context.Context, req *llm.Request) llmtest.Reply { return llmtest.Say(llmtest.Text(req)) })
	run := []string{"run", "team.yaml", "--base-url", p.url, "--task"}
	u.stdin = "\xff\xfeG\x00r\x00\xf6\x00\xdf\x00e\x00"
	u.teamrun(0, append(run, "-")...).prints("Größe")
	u.stdin = "Explain:\nGr\xf6\xdfe"
	u.teamrun(2, append(run, "-")...).says("line 2 is not valid utf-8", "iconv")
	u.teamrun(2, append(run, u.stdin)...).says("--task", "UTF-8")
}

func TestAResumesFlagsLastUntilTheNext(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", scribe)
	p := u.serve(llmtest.ServerConfig{}, callsOnce("write_file", note))
	u.teamrun(1, "run", "team.yaml", "--trust", "--base-url", p.url, "--max-tokens", "10")
	u.teamrun(1, "resume", "last").says("limit on tokens")
	u.teamrun(3, "resume", "last", "--max-tokens", "100000", "--model", "gpt-4o")
	u.teamrun(0, "resume", "last", "--approve", "all").says("on gpt-4o")
}

// stalling returns a provider whose writer waits until the test lets it answer.
func (u *user) stalling() (p *provider, waiting chan struct{}, stall *atomic.Bool) {
	waiting, stall = make(chan struct{}, 1), new(atomic.Bool)
	stall.Store(true)
	u.write("team.yaml", pair)
	return u.serve(llmtest.ServerConfig{}, func(ctx context.Context, req *llm.Request) llmtest.Reply {
		if !strings.Contains(llmtest.Text(req), "Write the explanation") {
			return llmtest.Say("what the reader found")
		}
		if stall.Load() {
			waiting <- struct{}{}
			<-ctx.Done()
		}
		return llmtest.Say("the explanation")
	}), waiting, stall
}

func TestAStoppedRunResumesWithoutRepeatingWork(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 130, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t)
			p, waiting, stall := u.stalling()
			running := u.start("run", "team.yaml", "--base-url", p.url, "--json")
			u.await("the writer's call", func() (string, bool) { return running.stderr.String(), len(waiting) > 0 })
			live := decode[[]result](u.teamrun(0, "runs", "--json"))[0]
			if live.Status != "partial" || !strings.Contains(live.Error, "has not ended") {
				t.Errorf("a run in progress is listed as %+v", live)
			}
			u.teamrun(1, "resume", live.RunID).says("another process")
			u.teamrun(1, "runs", "--delete", live.RunID).says("another process")

			if err := running.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if running.exits(code); signal != syscall.SIGKILL {
				running.says("teamrun resume "+live.RunID).prints(`"status": "partial"`, "what the reader found")
			}
			stall.Store(false)
			u.teamrun(0, "resume", live.RunID).prints("the explanation")
			if calls := len(p.model.Requests()); calls != 3 {
				t.Errorf("%d calls; want the reader's, and the writer's twice", calls)
			}
		})
	}
}

func TestTimeoutStopsARun(t *testing.T) {
	u := newUser(t)
	p, _, stall := u.stalling()
	u.teamrun(1, "run", "team.yaml", "--base-url", p.url, "--timeout", "200ms").says("limit on time", "--timeout")
	stall.Store(false)
	u.teamrun(0, "resume", "last", "--timeout", "1h").prints("the explanation")
}

func TestMinusOneLiftsATeamsLimitOnTime(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", pair+"limits: {time: 1ns}\n")
	u.teamrun(1, "run", "team.yaml", "--model", "offline").says("limit on time")
	u.teamrun(0, "resume", "last", "--timeout", "-1")
	u.teamrun(2, "run", "team.yaml", "--model", "offline", "--timeout", "5").says("--timeout takes a length of time")
}

func TestASecondInterruptKills(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", pair)
	p := u.serve(llmtest.ServerConfig{}, says(strings.Repeat("answer ", 40_000)))
	// Nobody reads this pipe to its end, so teamrun cannot finish printing the answer.
	unread, stdout, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer unread.Close()
	defer stdout.Close()
	u.stdout = stdout
	running := u.start("run", "team.yaml", "--base-url", p.url)
	if _, err := unread.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	_ = running.Process.Signal(os.Interrupt)
	u.await("the notice", func() (string, bool) {
		return running.stderr.String(), strings.Contains(running.stderr.String(), "Ctrl-C again")
	})
	_ = running.Process.Signal(os.Interrupt)
	running.exits(130)
}
