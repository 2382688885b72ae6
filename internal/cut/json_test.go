package cut_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/internal/cut"
)

func randomJSON(r *rand.Rand, depth int) string {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	several := func(most int, separator string, one func() string) string {
		parts := make([]string, r.IntN(1+r.IntN(most)))
		for i := range parts {
			parts[i] = one()
		}
		return strings.Join(parts, separator)
	}
	text := func(most int) string {
		return `"` + several(most, "", func() string {
			return pick("word ", `\n`, `\\`, `\"`, `\u00e9`, `\ud83d\ude00`, "中", "}", ",")
		}) + `"`
	}
	space := func() string { return pick("", "", " ", "\n  ") }
	value := func() string { return space() + randomJSON(r, depth-1) + space() }

	switch kind := r.IntN(2 + 2*min(depth, 2)); {
	case kind == 0:
		return pick("null", "true", "-1.5e3", "12345678901234567890")
	case kind == 1:
		return text(200)
	case kind%2 == 0:
		return "[" + several(12, ",", value) + space() + "]"
	}
	return "{" + several(12, ",", func() string { return space() + text(4) + space() + ":" + value() }) + "}"
}

func TestJSONKeepsSmallMembersAndWholeItems(t *testing.T) {
	const item = "\n    {\"id\": %d, \"price\": 1.50}"
	text := "{\n  \"zebra\": 1e3,\n  \"items\": [" + repeat(1000, item, ",") + "\n  ],\n  \"next\": \"page-2\"\n}"
	out := cut.StartEnd(text, limit(400))

	found := marker.FindStringSubmatch(out)
	head, tail, _ := strings.Cut(out, `"`+found[0]+`"`)
	if !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) || !strings.Contains(tail, `"id": 1000`) {
		t.Errorf("what stayed is not the original:\n%s", out)
	}
	if kept := strings.Count(out, `"id"`); kept < 15 || kept+number(found[1]) != 1000 || found[2] != "1000" {
		t.Errorf("kept %d items:\n%s", kept, out)
	}
	if number(found[4]) != len(head) {
		t.Errorf("offset %s, want %d", found[4], len(head))
	}
}

func TestJSONStringsAreCutBetweenEscapes(t *testing.T) {
	text := `{"text":"` + strings.Repeat(`\ud83d\ude00\\u\"é`, 500) + `"}`
	for n := 50; n < 120; n++ {
		out := cut.StartEnd(text, limit(n))
		var got struct{ Text string }
		if err := json.Unmarshal([]byte(out), &got); err != nil || strings.ContainsRune(got.Text, '\ufffd') {
			t.Fatalf("%d tokens: %v: %s", n, err, out)
		}
		if offset := number(marker.FindStringSubmatch(out)[4]); offset != strings.Index(out, "[…") {
			t.Fatalf("%d tokens: wrong offset: %s", n, out)
		}
	}
}

func TestJSONLinesKeepWholeLines(t *testing.T) {
	text := repeat(200, `{"n":%d,"text":"`+strings.Repeat("word ", 60)+`"}`, "\r\n") + "\r\n"
	out := cut.StartEnd(text, limit(400))

	kept := 0
	for line := range strings.Lines(out) {
		if strings.Contains(text, line) {
			kept++
		} else if !marker.MatchString(line) || !json.Valid([]byte(line)) {
			t.Errorf("not a whole line: %q", line)
		}
	}
	if kept < 4 || !strings.Contains(out, fmt.Sprintf("%d of 200 lines", 200-kept)) || !strings.Contains(out, `"n":200`) {
		t.Errorf("kept %d lines:\n%s", kept, out)
	}
}

func TestArgumentsKeepTheirKeys(t *testing.T) {
	long := strings.Repeat(`some code\n`, 2000)
	text := `{"old":"` + long + `","path":"main.go","new":"` + long + `","lines":[` + repeat(500, "%d", ",") + `]}`
	for _, n := range []int{90, 150, 1000} {
		out := cut.Arguments(text, limit(n))
		var got struct {
			Old, Path, New string
			Lines          []any
		}
		if err := json.Unmarshal([]byte(out), &got); err != nil {
			t.Fatal(err)
		}
		if got.Path != "main.go" || len(got.Lines) == 0 || !strings.Contains(got.Old, "handle=7") || !strings.Contains(got.New, "handle=7") {
			t.Errorf("%d tokens: %s", n, out)
		}
	}
}

func TestArgumentsAreAlwaysAnObject(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": 1}`: `{"a": 1}`,
		"":         `{}`,
		`[1]`:      `{"…":"[1]"}`,
		`{"a":`:    `{"…":"{\"a\":"}`,
	} {
		if got := cut.Arguments(text, limit(100)); got != want {
			t.Errorf("%q became %s, want %s", text, got, want)
		}
	}
}
