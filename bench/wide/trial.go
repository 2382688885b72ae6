package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/agentteam/agentteam/bench/internal/rusage"
	"github.com/agentteam/agentteam/bench/internal/work"
)

// The files in a trial's folder, which is where its process works.
const (
	teamFile      = "team.yaml"
	storeFile     = "runs.db"
	recordingFile = "recording.yaml"
	usageFile     = "usage.json"
)

// A job is what a process is asked to do, in terms that both sides have.
type job struct {
	Team  string   `json:"-"` // the team file
	Tasks []string `json:"-"` // given as lines of input; several are runs, or the turns of the session

	Dir              string // of the tools, if not the trial's folder
	Session, Scope   string
	Record, Playback bool
	Serve            bool

	Model, Profile string // the URL of one, and the start of the other's file names
}

// arguments returns the job as teamrun takes it.
func (j job) arguments() []string {
	args := []string{"run", teamFile, "--task", "-"}
	switch {
	case j.Serve:
		args = []string{"serve", teamFile, "--addr", anyPort, "--name", serverName}
	case j.Session != "" && len(j.Tasks) > 1:
		args = []string{"chat", teamFile, "--session", j.Session}
	case j.Session != "":
		args = append(args, "--session", j.Session)
	case j.Scope != "":
		args = append(args, "--scope", j.Scope)
	case j.Record:
		args = append(args, "--record", recordingFile)
	case j.Playback:
		args = append(args, "--playback", recordingFile)
	}
	return append(args, "--store", storeFile, "--dir", j.Dir, "--trust", "--model", work.ModelName, "--base-url", j.Model, "--api", "chat")
}

// A trial is one side's go at one size of a feature, or the preparation of its input.
type trial struct {
	*bench
	size           int
	folder         string
	throughTeamrun bool
	profile        string

	usage rusage.Usage // of its process, once that has ended
}

// run does a job on a model that plays a script, and fails unless the answers hold want.
func (t *trial) run(ctx context.Context, j job, s script, want string) error {
	var answers bytes.Buffer
	if err := t.execute(ctx, j, s, &answers, io.Discard); err != nil {
		return err
	}
	if !strings.Contains(answers.String(), want) {
		return fmt.Errorf("the answers lack %.200q: %.200q", want, &answers)
	}
	return nil
}

// execute runs a job's process to its end. When ctx ends, the process is asked to stop.
func (t *trial) execute(ctx context.Context, j job, s script, stdout, stderr io.Writer) error {
	model := httptest.NewServer(s)
	defer model.Close()
	j.Model, j.Profile = model.URL, t.profile
	if j.Dir == "" {
		j.Dir = t.folder
	}
	encoded, err := json.Marshal(j)
	if err := errors.Join(err, os.WriteFile(filepath.Join(t.folder, teamFile), []byte(j.Team), 0o600)); err != nil {
		return err
	}
	args := []string{meterRole, t.self, goRole, string(encoded)}
	if t.throughTeamrun {
		args = append([]string{meterRole, t.teamrun}, j.arguments()...)
	}
	var said bytes.Buffer
	cmd := stoppable(ctx, t.self, args...)
	cmd.Dir, cmd.Env = t.folder, append(os.Environ(), "TEAMRUN_TOKEN="+token)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(strings.Join(j.Tasks, "\n")+"\n"), stdout, io.MultiWriter(stderr, &said)
	if err := runToEnd(cmd); err != nil {
		const shown = 1000
		return fmt.Errorf("%s: %w: %s", filepath.Base(args[1]), err, said.Bytes()[max(0, said.Len()-shown):])
	}
	usage, err := os.ReadFile(filepath.Join(t.folder, usageFile))
	if err != nil {
		return err
	}
	return json.Unmarshal(usage, &t.usage)
}

func stoppable(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// runToEnd takes it for no failure that a process was asked to stop, if it then exits with 0.
func runToEnd(cmd *exec.Cmd) error {
	if err := cmd.Run(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

const meterRole = "meter"

// meter runs a program and writes down what it used. Linux starts a child's peak memory at
// its parent's, so the parent must be this small process, and not the one with the model.
func meter(ctx context.Context, args []string) error {
	cmd := stoppable(ctx, args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := runToEnd(cmd); err != nil {
		return err
	}
	usage, err := json.Marshal(rusage.Of(cmd.ProcessState))
	return errors.Join(err, os.WriteFile(usageFile, usage, 0o600))
}
