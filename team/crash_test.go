//go:build unix

package team_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

// A victim is a process that runs a nested team on SQLite, traces what it does, and
// kills itself at the n-th moment of interest.
type victim struct {
	memory.Store
	trace *os.File
	fuse  atomic.Int64
}

func (v *victim) note(event, key string) {
	if _, err := fmt.Fprintln(v.trace, event, key); err != nil {
		panic(err)
	}
}

// moment lets the signal come from another goroutine, so it lands wherever this one has got to.
func (v *victim) moment() {
	if v.fuse.Add(-1) == 0 {
		go func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) }()
	}
}

func (v *victim) Append(ctx context.Context, log memory.LogID, entries ...memory.Entry) error {
	v.moment()
	if err := v.Store.Append(ctx, log, entries...); err != nil {
		return err
	}
	for _, e := range entries {
		if e.Kind == memory.KindMessage && !e.Message.IsError {
			v.note("saved", string(e.Message.Role)+":"+strings.Fields(e.Message.Text)[0])
		}
	}
	v.moment()
	return nil
}

type work struct {
	Key string `json:"key"`
	N   int    `json:"n"`
}

// reply depends only on the agent's own last call and on the results that it needs.
func (v *victim) reply(_ context.Context, req *llm.Request) llmtest.Reply {
	v.moment()
	if req.TextOnly {
		return llmtest.Say("- Worked.")
	}
	role, last := roleOf(req), work{}
	_, item, _ := strings.Cut(req.Messages[slices.IndexFunc(req.Messages, func(m *llm.Message) bool { return m.Role == llm.User })].Text, "Your item: ")
	var inputs []string
	for _, m := range req.Messages {
		for _, call := range m.Calls {
			_ = json.Unmarshal([]byte(call.Arguments), &last)
		}
		if role == "lead" && m.Role == llm.Tool || role == "supervisor" && strings.Contains(m.Text, "## inner") {
			inputs = append(inputs, m.Text)
		}
	}
	key := fmt.Sprint(role, item, "-", last.N+1)
	reply := llmtest.Call("work", fmt.Sprintf(`{"key":%q,"n":%d}`, key, last.N+1))
	switch {
	case role == "lead" && inputs == nil:
		key, reply = "lead-sends", send("x", "y")
	case role == "lead" || role == "supervisor" || last.N == 12:
		reply = llmtest.Say(" answers " + strings.Join(inputs, " | "))
	}
	v.note("ran", "assistant:"+key)
	reply.Text = key + reply.Text
	return reply
}

func (v *victim) run(ctx context.Context, idempotent bool) (*team.Result, error) {
	worker := tools.New("work", "", func(_ context.Context, w work) (string, error) {
		v.note("ran", "tool:"+w.Key)
		v.moment()
		return w.Key + " " + filler(600), nil
	})
	worker.Idempotent = idempotent
	with := []tools.Tool{worker}
	model := llmtest.Respond(v.reply)
	model.Spec.Window = 6000
	inner, err := team.New(team.Config{
		Model: model, Process: team.Supervised, Supervisor: &team.Member{Role: "lead"},
		Members: []team.Member{{Role: "x", Tools: with}, {Role: "y", Tools: with}},
	})
	if err != nil {
		return nil, err
	}
	outer, err := team.New(team.Config{
		Model: model, Store: v, Supervisor: &team.Member{}, Limits: policy.Limits{Concurrency: 3},
		Members: []team.Member{{Role: "inner", Team: inner}, {Role: "each", Items: []string{"A", "B"}, Tools: with}, {Role: "after", Needs: []string{"each"}, Tools: with}},
	})
	if err != nil {
		return nil, err
	}
	result, err := outer.Resume(ctx, "run")
	if errors.Is(err, team.ErrUnknownRun) {
		return outer.Do(ctx, team.Request{RunID: "run", Task: "Work."})
	}
	return result, err
}

func beVictim(t *testing.T, dir string) {
	store, err := sqlite.Open(t.Context(), filepath.Join(dir, "runs.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	v := &victim{Store: store}
	if v.trace, err = os.OpenFile(filepath.Join(dir, "trace"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err != nil {
		t.Fatal(err)
	}
	fuse, _ := strconv.ParseInt(os.Getenv("VICTIM_FUSE"), 10, 64)
	v.fuse.Store(fuse)
	result, err := v.run(t.Context(), os.Getenv("VICTIM_IDEMPOTENT") == "true")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "answer"), []byte(result.Output), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestARunSurvivesAHundredKills(t *testing.T) {
	if dir := os.Getenv("VICTIM_DIR"); dir != "" {
		beVictim(t, dir)
		return
	}
	for _, idempotent := range []bool{true, false} {
		t.Run(fmt.Sprint("idempotent=", idempotent), func(t *testing.T) {
			t.Parallel()
			want, _, _ := finishDespite(t, idempotent, func() int { return 0 })
			requireContains(t, want, "x-13 answers", "eachB-13 answers", "after-13 answers")
			random := rand.New(rand.NewPCG(1, 2))
			for kills := 0; kills < 100; {
				answer, trace, killed := finishDespite(t, idempotent, func() int { return 1 + random.IntN(24) })
				if kills += killed; answer != want || killed == 0 {
					t.Fatalf("after %d kills the answer is\n%s\nwant\n%s", killed, answer, want)
				}
				seen := map[string]bool{}
				for line := range strings.Lines(trace) {
					event, key, _ := strings.Cut(line, " ")
					if event == "ran" && (seen["saved "+key] || !idempotent && strings.HasPrefix(key, "tool:") && seen[line]) {
						t.Fatalf("%s ran again", key)
					}
					seen[line] = true
				}
			}
		})
	}
}

// finishDespite starts victims on one run, each with a new fuse, until one finishes it.
func finishDespite(t *testing.T, idempotent bool, fuse func() int) (answer, trace string, kills int) {
	t.Helper()
	dir := t.TempDir()
	for ; ; kills++ {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestARunSurvivesAHundredKills$")
		cmd.Env = append(os.Environ(), "VICTIM_DIR="+dir, fmt.Sprint("VICTIM_FUSE=", fuse()), fmt.Sprint("VICTIM_IDEMPOTENT=", idempotent))
		output, err := cmd.CombinedOutput()
		if err == nil {
			break
		}
		if status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	return read("answer"), read("trace"), kills
}
