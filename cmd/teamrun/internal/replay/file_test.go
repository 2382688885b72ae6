package replay

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/agentteam/agentteam/llm"
)

const cleanLines = `{"role":"system","content":"Be brief."}
{"role":"user","content":"Où est 注文?"}
{"role":"assistant","content":"","tool_calls":[{"id":"a","function":{"name":"find","arguments":"{\"n\":1}"}},{"id":"b","function":{"name":"find","arguments":"{\"n\":2}"}}]}
{"role":"tool","tool_call_id":"a","content":"one"}
{"role":"tool","tool_call_id":"b","content":"two"}
{"role":"assistant","content":"Found."}
{"role":"user","content":"Thanks."}
{"role":"assistant","content":"Bye."}`

func asArray(lines ...string) string { return "[" + strings.Join(lines, ",") + "]" }

func mustParse(t *testing.T, text string) Conversation {
	t.Helper()
	c, err := parse("chat.json", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEveryFormReadsAlike(t *testing.T) {
	want := mustParse(t, cleanLines)
	if s := want.scripts[0]; s.system != "Be brief." || len(s.steps) != 3 || s.steps[0].calls[1].result != "two" || s.steps[2].said[0] != "Thanks." {
		t.Fatalf("the clean form is misread: %+v", s)
	}
	lines := strings.Split(cleanLines, "\n")
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanLines) }
	indented, _ := json.MarshalIndent(json.RawMessage(asArray(lines...)), "", "\t")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanLines)

	for name, text := range map[string]string{
		"an array":              asArray(lines...),
		"indented":              string(indented),
		"an object":             `{"model":"m","messages":` + asArray(lines...) + "}",
		"a log of requests":     `{"messages":` + asArray(lines[:2]...) + "}\n" + `{"messages":` + asArray(lines...) + "}",
		"a byte-order mark":     "\ufeff" + cleanLines,
		"UTF-16":                utf16,
		"CRLF, blanks, spaces":  with("\n", " \r\n\r\n\t"),
		"the developer role":    with(`"system"`, `"developer"`),
		"roles as typed":        with(`"user"`, `"User "`),
		"null content":          with(`"content":""`, `"content":null`),
		"content as parts":      with(`"one"`, `[{"type":"text","text":"one"}]`),
		"parsed arguments":      with(`"{\"n\":1}"`, `{ "n": 1 }`),
		"repeated ids":          with(`"b"`, `"a"`),
		"no ids":                with(`"id":"a",`, "", `"id":"b",`, "", `"tool_call_id":"a",`, "", `"tool_call_id":"b",`, ""),
		"results out of order":  with(lines[3], lines[4], lines[4], lines[3]),
		"a message to a call":   with(`}},{"id":"b"`, `}}]}`+"\n"+`{"role":"assistant","tool_calls":[{"id":"b"`),
		"an empty reply":        with(lines[5], `{"role":"assistant","content":null}`+lines[5]),
		"a last word, unheeded": cleanLines + `{"role":"user","content":"Bye."}`,
	} {
		if got, err := parse("chat.json", []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s reads differently (error: %v)", name, err)
		}
	}
}

func TestUnrelatedLinesAreSessionsOfTheirOwn(t *testing.T) {
	line := `{"messages":[{"role":"user","content":"A"},{"role":"assistant","content":"B"}]}` + "\n"
	if c := mustParse(t, line+strings.ReplaceAll(line, "A", "C")); len(c.scripts) != 2 || c.scripts[1].steps[0].said[0] != "C" {
		t.Errorf("got %d sessions", len(c.scripts))
	}
}

func TestAnUnansweredCallDoesNotTakeALaterResult(t *testing.T) {
	call := `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f"}}]}`
	steps := mustParse(t, call+`{"role":"user","content":"Again."}`+call+`{"role":"tool","tool_call_id":"a","content":"late"}`).scripts[0].steps
	if first, second := steps[0].calls[0], steps[1].calls[0]; first.answered || second.result != "late" {
		t.Errorf("got %+v and %+v", first, second)
	}
}

func TestErrorsNameFileLineAndCause(t *testing.T) {
	with := func(old, replacement string) string { return strings.Replace(cleanLines, old, replacement, 1) }
	array := "[\n" + strings.ReplaceAll(cleanLines, "\n", ",\n") + "\n]"
	for text, want := range map[string]string{
		"\r\n":                           "chat.json is empty",
		"role,content\nuser,hi":          "chat.json:1: this is not valid JSON",
		"\n\n7":                          "chat.json:3: expected a message, and found a JSON number",
		`{"input":[]}`:                   `chat.json:1: message 1: expected a message with a "role"`,
		`{"messages":"hi"}`:              `chat.json:1: "messages" cannot be a JSON string`,
		`[{"role":"user","content":""}]`: "chat.json:1: there is no message with the role",
		with("Où", "O\xf9"):              "chat.json:2: this is not UTF-8",
		with(`"one"`, `one`):             "chat.json:4: this is not valid JSON",
		with(`"tool"`, `"tol"`):          `chat.json:4: message 4: unknown role "tol"; did you mean "tool"?`,
		with(`_id":"b"`, `_id":"c"`):     `chat.json:5: message 5: the result with tool_call_id "c" answers no open call`,
		cleanLines[:len(cleanLines)-3]:   "chat.json:8: the file ends inside",

		with(`"Found."`, `[{"type":"tool_use"}]`):        "chat.json:6: message 6: a part of type",
		strings.Replace(array, `"two"`, `two`, 1):        "chat.json:6: this is not valid JSON",
		strings.Replace(array, `_id":"b"`, `_id":[]`, 1): `chat.json:6: message 5: "tool_call_id" cannot be a JSON array`,
	} {
		if _, err := parse("chat.json", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestReadFileRefusesWhatIsTooLargeOrMissing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big.json")
	if _, err := ReadFile(path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, MaxFileBytes+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(path); err == nil || !strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("got %v", err)
	}
}

// Whatever can be read can be played, step for step.
func FuzzReadAndPlay(f *testing.F) {
	f.Add(cleanLines)
	f.Add(`{"tools":[{"function":{"name":"recall","parameters":{"type":"object"}}}],"messages":[{"role":"assistant","function_call":{"name":"a.b","arguments":"{"}},` +
		`{"role":"function","content":[1]},{"role":"system","content":"x"},{"role":"assistant","content":[{"type":"refusal","refusal":"No"}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse("chat.json", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "chat.json") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		for _, s := range c.scripts {
			score, err := play(t.Context(), s, s.borrowings(), llm.Info{Window: 1_000_000}, "off")
			if err != nil || score.Steps != len(s.steps) || score.Served.Shown != score.Served.Uses {
				t.Errorf("%d steps gave %+v, %v", len(s.steps), score, err)
			}
		}
	})
}
