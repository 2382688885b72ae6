package recording_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/agentteam/agentteam/internal/recording"
	"github.com/agentteam/agentteam/llm"
)

// saved writes the recording of one step whose request and task are text, and returns the file's content.
func saved(t rapid.TB, path, text string) string {
	recorder := recording.NewRecorder()
	w := recorder.Writer("run", "agent", nil)
	w.Model(llm.Info{Name: "1.5", Window: 2_000_000, Price: &llm.Price{Input: 0.0000001}})
	for step := 1; step <= 2; step++ {
		w.Exchange(recording.Exchange{
			Step: step, Request: &llm.Request{Messages: []*llm.Message{{Role: llm.User, Text: text}}},
			Reply: &llm.Response{Message: &llm.Message{Text: text}},
		})
	}
	made, err := recorder.Finish(text)
	if err == nil {
		err = made.Save(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func load(path, content string) (*recording.Recording, error) {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return nil, err
	}
	loaded, err := recording.Load(path)
	if err == nil {
		_, err = recording.NewPlayer(loaded, recording.Options{})
	}
	return loaded, err
}

func TestAnyTextComesBackFromAFileAsPeopleSaveIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.yaml")
	pieces := []string{"\n", "\n", " ", "\t", "\r", "a", "é", "😀", "#", ": ", "- ", "---", "...", "|", "<<", "null", "~", "1", "\"", "\x00", "\xff", "\u2028", "\u0085", "\ufeff", "\u00a0"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces"), "")
		content := saved(t, path, text)
		for _, form := range []string{content, "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")} {
			loaded, err := load(path, form)
			if err != nil {
				t.Fatalf("%v in:\n%s", err, content)
			}
			step := loaded.Events[0]
			got := []recording.Text{loaded.Tasks[0], step.Request.Then[0].Message.Text, step.Reply.Text}
			if !slices.Equal(got, slices.Repeat([]recording.Text{recording.Text(text)}, 3)) {
				t.Fatalf("%q came back as %q from:\n%s", text, got, content)
			}
		}
	})
}

func TestEachLineOfATextHasALineOfTheFile(t *testing.T) {
	for _, text := range []string{"one\ntwo\n", "one \ntwo", "one\r\ntwo", " one\ntwo", "one 😀\ntwo", "one\n\ttwo"} {
		for line := range strings.Lines(saved(t, filepath.Join(t.TempDir(), "run.yaml"), text)) {
			if strings.Contains(line, "one") && strings.Contains(line, "two") {
				t.Errorf("%q is written as %s", text, line)
			}
		}
	}
}

func TestADamagedFileIsRefusedWithItsCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.yaml")
	whole := saved(t, path, "Hello.")
	for content, want := range map[string]string{
		"":               "not a recording",
		"\x00\x01":       "not a recording",
		"members: [a]\n": "not a recording",
		whole[:strings.LastIndex(whole, "  - agent")]:                 "not whole",
		strings.Replace(whole, "recording: 1", "recording: 2", 1):     "upgrade",
		strings.Replace(whole, "kept: 1", "kept: 9", 1):               "event 2 of the recording is damaged",
		strings.Replace(whole, "kept: 1", "then: [reply 7]", 1):       `"reply 7"`,
		strings.Replace(whole, "events:", "<<<<<<< HEAD\nevents:", 1): "damaged: yaml: line",
	} {
		if _, err := load(path, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, for:\n%s", err, want, content)
		}
	}
}
