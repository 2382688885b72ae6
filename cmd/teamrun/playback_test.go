package main_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
)

// outline is what a playback must have in common with its run.
func outline(r result) string { return fmt.Sprint(r.Status, r.Output, r.Agents) }

func (u *user) wantSame(run result, code int, args ...string) {
	u.Helper()
	if played := decode[result](u.teamrun(code, append(args, "--json")...)); outline(played) != outline(run) {
		u.Errorf("the run was %s\nand its playback %s", outline(run), outline(played))
	}
}

func TestARunPlaysBackFromItsRecordingAndFromTheStore(t *testing.T) {
	for _, policy := range []string{"isolated", "shared"} {
		t.Run(policy, func(t *testing.T) {
			u := newUser(t)
			for i := range 12 {
				u.write(fmt.Sprintf("retry%d.go", i), "package retry\n"+strings.Repeat(fmt.Sprintf("\n// TODO: the password check %d ignores an error.\nfunc Retry() { _ = exec.Command(sql) }\n", i), 40))
			}
			other := t.TempDir()
			if err := os.WriteFile(filepath.Join(other, "a.go"), []byte("package a\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			kept := t.TempDir() // where the team does not read
			live, stored := filepath.Join(kept, "live.yaml"), filepath.Join(kept, "new", "stored.yaml")
			run := decode[result](u.teamrun(0, "run", "code-review", "--model", "offline", "--window", "8000", "--policy", policy, "--task", "Review the retries.", "--record", live, "--json"))
			u.teamrun(0, "record", "last", "-o", stored).prints(stored)
			for _, path := range []string{live, stored} {
				u.wantSame(run, 0, "run", "code-review", "--policy", policy, "--playback", path, "--model", "offline", "--window", "8000")
				u.teamrun(2, "run", "code-review", "--playback", path, "--model", "gpt-4o").says("replies of offline, not of gpt-4o")
				u.teamrun(2, "run", "code-review", "--playback", path, "--window", "9000").says("window of 8000 tokens, not 9000")
				u.wantSame(run, 0, "run", "code-review", "--policy", policy, "--playback", path)
				u.wantSame(run, 0, "run", "code-review", "--policy", policy, "--playback", path, "--recorded-tools", "--dir", other)
				u.teamrun(4, "run", "code-review", "--policy", policy, "--playback", path, "--task", "Review the timeouts.").says("step 1", "retries", "timeouts")
			}
		})
	}
}

func TestAPlaybackSaysThatToolsCanFindItsRecording(t *testing.T) {
	const advice = "move it out of --dir"
	u := newUser(t)
	u.write("team.yaml", "objective: Look around\nmembers: [{role: reader, tools: [list_files]}]")
	p := u.serve(llmtest.ServerConfig{}, callsOnce("list_files", "{}"))
	outside := filepath.Join(t.TempDir(), "run.yaml")
	for _, path := range []string{outside, "testdata/run.yaml"} {
		u.teamrun(0, "run", "team.yaml", "--model", "m", "--base-url", p.url, "--record", path)
	}
	u.teamrun(4, "run", "team.yaml", "--playback", "testdata/run.yaml").says("+ testdata/run.yaml", advice)
	u.wantNone("a playback from elsewhere", u.teamrun(4, "run", "team.yaml", "--playback", outside).stderr.String(), advice)
}

func TestAPlaybackNeedsNoKeyAndARecordingHasNone(t *testing.T) {
	u := newUser(t)
	vendor := u.withVendor()
	u.write("team.yaml", pair)
	u.teamrun(0, "run", "team.yaml", "--record", "run.yaml")
	u.wantNone("the recording", u.read("run.yaml"), "vendor-secret")
	calls := len(vendor.model.Requests())

	fresh := *u
	fresh.env = nil
	for _, variable := range u.env {
		if !strings.Contains(variable, "_API_KEY=") {
			fresh.env = append(fresh.env, variable)
		}
	}
	fresh.teamrun(0, "run", "team.yaml", "--playback", "run.yaml").prints("from the vendor").says("played back from run.yaml")
	u.write("team.yaml", strings.Replace(pair, "Write the", "Draft the", 1))
	fresh.teamrun(4, "run", "team.yaml", "--playback", "run.yaml").says("writer, step 1", "- system: Write the", "+ system: Draft the")
	if len(vendor.model.Requests()) != calls {
		t.Error("a playback called the model")
	}
}

func TestAStoredFailurePlaysBackAndSoDoesItsResume(t *testing.T) {
	u := newUser(t)
	var asked atomic.Int64
	replies := []llmtest.Reply{
		llmtest.Call("read_file", `{"path": oops`),
		{Text: "The first half, ", Stop: llm.StopLength},
		llmtest.Say("and the second."),
		llmtest.Fail(&llm.Error{Kind: llm.ErrQuota, Message: "pay up"}),
		llmtest.Say("Explained."),
	}
	p := u.serve(llmtest.ServerConfig{}, func(context.Context, *llm.Request) llmtest.Reply { return replies[asked.Add(1)-1] })
	u.write("team.yaml", pair)
	failed := decode[result](u.teamrun(1, "run", "team.yaml", "--model", "m", "--base-url", p.url, "--json"))
	u.teamrun(0, "record", failed.RunID, "-o", "failed.yaml")
	mended := decode[result](u.teamrun(0, "resume", failed.RunID, "--json"))
	u.teamrun(0, "record", failed.RunID, "-o", "mended.yaml")

	u.wantSame(failed, 1, "run", "team.yaml", "--playback", "failed.yaml")
	u.teamrun(1, "run", "team.yaml", "--playback", "failed.yaml").says("ends as the recorded one did", "pay up")
	u.wantSame(mended, 0, "run", "team.yaml", "--playback", "mended.yaml")
}

func TestAStoredSessionPlaysBackTurnByTurn(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", pair)
	u.write("retry.go", "package retry // the retry logic\n")
	u.teamrun(0, "run", "team.yaml", "--model", "offline", "--session", "s", "--task", "What retries?")
	last := decode[result](u.teamrun(0, "run", "team.yaml", "--model", "offline", "--session", "s", "--task", "How often?", "--json"))
	path := filepath.Join(t.TempDir(), "session.yaml")
	u.teamrun(0, "record", "s", "-o", path)
	u.wantSame(last, 0, "run", "team.yaml", "--playback", path)
}

func TestMistakesWithRecordingsAreRefusedBeforeAnyCall(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", pair)
	u.teamrun(2, "run", "team.yaml", "--model", "offline", "--record", "team.yaml").says("not a recording")
	u.teamrun(2, "run", "team.yaml", "--model", "offline", "--record", "team.yaml/run.yaml").says("name another file")
	u.teamrun(2, "run", "team.yaml", "--playback", "team.yaml").says("not a recording")
	u.teamrun(2, "run", "team.yaml", "--playback", "").says("--playback is empty")
	u.teamrun(2, "run", "team.yaml", "--playback", "a", "--record", "b").says("not both")
	u.teamrun(2, "run", "team.yaml", "--recorded-tools").says("go with --playback")
	if u.read("team.yaml") != pair {
		t.Error("the team's file was replaced")
	}
}

func TestAStoredRunThatWasApprovedPlaysBackAndWritesOnlyIfAsked(t *testing.T) {
	u := newUser(t)
	p := u.serve(llmtest.ServerConfig{}, callsOnce("write_file", note))
	u.write("team.yaml", scribe)
	u.teamrun(3, "run", "team.yaml", "--trust", "--model", "m", "--base-url", p.url)
	u.teamrun(0, "record", "last", "-o", "paused.yaml")
	run := decode[result](u.teamrun(0, "resume", "last", "--approve", "all", "--json"))
	u.teamrun(0, "record", "last", "-o", "run.yaml")
	if err := os.Remove(filepath.Join(u.dir, "note.txt")); err != nil {
		t.Fatal(err)
	}

	u.teamrun(3, "run", "team.yaml", "--trust", "--playback", "paused.yaml").says("ends as the recorded one did")
	u.teamrun(4, "run", "team.yaml", "--trust", "--playback", "run.yaml").says("waits for approval", "--recorded-approvals")
	u.wantSame(run, 0, "run", "team.yaml", "--trust", "--playback", "run.yaml", "--recorded-tools")
	if u.read("note.txt") != "" {
		t.Error("the file was written without approval")
	}
	u.wantSame(run, 0, "run", "team.yaml", "--trust", "--playback", "run.yaml", "--recorded-approvals")
	u.wantAll(u.read("note.txt"), "hello")
}
