package cut_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/cut"
	"github.com/agentteam/agentteam/llm/tokens"
)

var (
	counter = tokens.For("")
	marker  = regexp.MustCompile(`\[… (\d+) of (\d+) (\w+)(?: \(\d+ tokens\))? left out; recall handle=7 offset=(\d+) …\]`)
)

const smallestLimit = 32 // the briefest marker fits in this

func limit(n int) cut.Limit { return cut.Limit{Tokens: n, Counter: counter, Handle: 7} }

// repeat joins format, filled in with each of the numbers from 1 to n.
func repeat(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(parts, separator)
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// check holds every kind of cut of text to what the package promises of any text.
func check(t *testing.T, text string, l cut.Limit) {
	t.Helper()
	total := l.Counter.Count(text)
	trimmed := strings.TrimSpace(text)
	isJSON := json.Valid([]byte(text)) && strings.ContainsAny(trimmed[:1], `{["`)

	for name, shorten := range map[string]func(string, cut.Limit) string{
		"Start": cut.Start, "StartEnd": cut.StartEnd, "Table": cut.Table, "Arguments": cut.Arguments,
	} {
		out := shorten(text, l)
		size, ends := l.Counter.Count(out), strings.HasPrefix(name, "Start")

		var fault string
		switch {
		case size > max(l.Tokens, smallestLimit):
			fault = fmt.Sprintf("has %d tokens", size)
		case ends && total <= l.Tokens && out != text:
			fault = "is not the text, which fits"
		case ends && size > total:
			fault = "grew"
		case name != "Arguments" && out != text && !strings.Contains(out, " left out"):
			fault = "has no marker"
		case utf8.ValidString(text) && !utf8.ValidString(out):
			fault = "splits a character"
		case ends && isJSON && (!json.Valid([]byte(out)) || strings.TrimSpace(out)[0] != trimmed[0]):
			fault = "is not JSON of the same kind"
		case name == "Arguments" && (!json.Valid([]byte(out)) || strings.TrimSpace(out)[0] != '{'):
			fault = "is not an object"
		default:
			continue
		}
		t.Fatalf("%s to %d tokens of %.300q %s: %.600q", name, l.Tokens, text, fault, out)
	}
}

var fragments = []string{
	"word", " ", "    ", "\n", "\r\n", "\t", ",", ";", "|", "---", `"`, `\`, "{", "]", "12345", "中文", "😀", "\xff", "\x00", "\ufeff",
	"a,b\n", "1,2\n", "{\"a\":1}\n",
}

func randomText(r *rand.Rand, n int) string {
	var b strings.Builder
	some := fragments[r.IntN(len(fragments)):]
	for range r.IntN(n) {
		b.WriteString(some[r.IntN(len(some))])
	}
	return b.String()
}

func TestAnyText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 600 {
		l := cut.Limit{Tokens: r.IntN(200) - 2, Counter: counter, Handle: r.IntN(3) * 500, Base: r.IntN(2) * 100_000}
		if r.IntN(4) == 0 {
			l.Counter = tokens.Estimate()
		}
		check(t, randomText(r, 300), l)
		check(t, randomJSON(r, 4), l)
	}
}

func hugeTexts(size int) map[string]string {
	noise := make([]byte, size/8) // every piece needs a merge, which is slow
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	blob := base64.StdEncoding.EncodeToString(noise)
	return map[string]string{
		"prose":      repeat(size/25, "This is line %d of it.", "\n"),
		"CJK":        strings.Repeat("上下文管理很重要，", size/27),
		"one letter": strings.Repeat("a", size),
		"base64":     blob,
		"in JSON":    `{"image":"` + blob + `"}`,
		"array":      "[" + strings.Repeat("0,", size/2) + "0]",
		"deep":       strings.Repeat(`{"a":[`, 4000) + `"` + strings.Repeat("x ", size/2) + `"` + strings.Repeat("]}", 4000),
		"too deep":   strings.Repeat("[", size/2) + strings.Repeat("]", size/2),
		"padded":     "[1," + strings.Repeat(" ", size/2) + "2" + strings.Repeat("\n", size/2) + "]",
		"long key":   `{"` + strings.Repeat("key ", size/4) + `":1}`,
		"JSON Lines": repeat(size/20, `{"n":%d,"ok":true}`, "\n"),
		"table":      "id,name\n" + repeat(size/15, `%d,"a, b"`, "\n"),
	}
}

func TestHugeTexts(t *testing.T) {
	for name, text := range hugeTexts(2 << 20) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, text, limit(2000))
		})
	}
}

func TestMarkerSaysWhereTheGapIs(t *testing.T) {
	text := repeat(2000, "line %d of the log", "\n")
	l := limit(300)
	l.Base = 1000
	for name, out := range map[string]string{"Start": cut.Start(text, l), "StartEnd": cut.StartEnd(text, l)} {
		found := marker.FindStringSubmatch(out)
		head, tail, _ := strings.Cut(out, found[0])
		gap, ok := strings.CutSuffix(text[len(head):], strings.TrimPrefix(tail, "\n"))

		if !strings.HasPrefix(text, head) || !ok || (tail == "") != (name == "Start") {
			t.Errorf("%s kept the wrong parts:\n%s", name, out)
		}
		if !strings.HasSuffix(head, "\n") || tail != "" && !strings.HasSuffix(gap, "\n") {
			t.Errorf("%s split a line:\n%s", name, out)
		}
		got := []int{number(found[1]), number(found[2]), number(found[4])}
		if want := []int{counter.Count(gap), counter.Count(text), l.Base + len(head)}; !slices.Equal(got, want) {
			t.Errorf("%s: size, total and offset are %v, want %v", name, got, want)
		}
		if size := counter.Count(out); size < 280 {
			t.Errorf("%s used only %d tokens", name, size)
		}
	}
}

// shapes returns a text of each form, of n parts that hold a value each.
func shapes(n int, value string) map[string]string {
	return map[string]string{
		"lines":        repeat(n, "%d "+value, "\n"),
		"CSV":          "id,text\n" + repeat(n, "%d,"+value, "\n"),
		"giant rows":   "id,text\n1,a\n" + repeat(3, "%d,"+strings.Repeat(value, n), "\n") + "\n5,b",
		"Markdown":     "| id | text |\n|---|---|\n" + repeat(n, "| %d | "+value+" |", "\n"),
		"JSON Lines":   repeat(n, `{"id":%d,"text":"`+value+`"}`, "\n"),
		"array":        "[" + repeat(n, `{"id":%d,"text":"`+value+`"}`, ",") + "]",
		"indented":     "[\n" + repeat(n, "  {\n    \"id\": %d,\n    \"text\": \""+value+"\"\n  }", ",\n") + "\n]",
		"object":       "{" + repeat(n, `"key%d":"`+value+`"`, ",") + "}",
		"nested":       `{"ok":true,"data":{"rows":[` + repeat(n, `[%d,"`+value+`"]`, ",") + "]}}",
		"deep":         strings.Repeat(`{"a":`, 40) + "[" + repeat(n, `"%d `+value+`"`, ",") + "]" + strings.Repeat("}", 40),
		"long key":     `{"` + repeat(n, "%d "+value, " ") + `":1}`,
		"JSON string":  `"` + repeat(n, "%d "+value, `\n`) + `"`,
		"CSV, in JSON": `{"csv":"id,text\n` + repeat(n, "%d,"+value, `\n`) + `"}`,
	}
}

func TestACutUsesItsRoom(t *testing.T) {
	for n, words := range map[int]int{1300: 3, 60: 150, 12: 700, 4: 3000} {
		for name, text := range shapes(n, strings.Repeat("word ", words)) {
			for _, room := range []int{1000, counter.Count(text) - 1} {
				for _, out := range []string{cut.Start(text, limit(room)), cut.StartEnd(text, limit(room))} {
					if size := counter.Count(out); size > room || size < room*3/4 || words == 3 && size < room*9/10 {
						t.Errorf("%s of %d parts took %d tokens of %d", name, n, size, room)
					}
				}
			}
		}
	}
}

func TestWithoutAHandleNoMarkerNamesRecall(t *testing.T) {
	for name, text := range shapes(100, "some words") {
		for _, shorten := range []func(string, cut.Limit) string{cut.Start, cut.StartEnd, cut.Table, cut.Arguments} {
			for _, room := range []int{0, 200} {
				if out := shorten(text, cut.Limit{Tokens: room, Base: 9}); !strings.Contains(out, "left out") || strings.Contains(out, "recall") {
					t.Errorf("%s in %d tokens: %s", name, room, out)
				}
			}
		}
	}
}

func TestLongLinesAreSplit(t *testing.T) {
	text := "title\n" + strings.Repeat("word ", 5000) + "\nend"
	if out := cut.StartEnd(text, limit(300)); counter.Count(out) < 290 {
		t.Errorf("gave up too much for a line break:\n%s", out)
	}
}

func TestTinyLimit(t *testing.T) {
	text := strings.Repeat(" word", 100)
	for want, l := range map[string]cut.Limit{
		"[… 100 tokens left out …]":                           {},
		"[… 100 tokens left out; recall handle=7 …]":          {Tokens: 3, Handle: 7},
		"[… 100 tokens left out; recall handle=7 offset=9 …]": {Tokens: -1, Handle: 7, Base: 9},
	} {
		if got := cut.StartEnd(text, l); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := cut.Start("two words", limit(1)); got != "two words" {
		t.Errorf("a marker took the place of a shorter text: %q", got)
	}
}

func TestShares(t *testing.T) {
	for _, tc := range []struct {
		sizes []int
		total int
		want  []int
	}{
		{nil, 10, nil},
		{[]int{3, 4}, 10, []int{3, 4}},
		{[]int{500, 10, 900}, 110, []int{50, 10, 50}},
		{[]int{500, 40, 10}, 100, []int{50, 40, 10}},
		{[]int{9, 9, 9}, 10, []int{3, 3, 4}},
		{[]int{5, 0}, -1, []int{0, 0}},
	} {
		if got := cut.Shares(tc.sizes, tc.total); !slices.Equal(got, tc.want) {
			t.Errorf("Shares(%v, %d) = %v, want %v", tc.sizes, tc.total, got, tc.want)
		}
	}
}

func FuzzCut(f *testing.F) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 5 {
		f.Add(randomText(r, 100), uint8(50))
		f.Add(randomJSON(r, 2), uint8(70))
	}
	f.Add("a|b\n-|-\n"+repeat(25, "%d|x", "\n"), uint8(70))
	f.Fuzz(func(t *testing.T, text string, n uint8) { check(t, text, limit(int(n))) })
}

func BenchmarkStartEnd(b *testing.B) {
	for name, text := range hugeTexts(2 << 20) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				cut.StartEnd(text, limit(12_000))
			}
		})
	}
}
