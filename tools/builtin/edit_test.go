package builtin_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin"
)

const source = "package p\n\nfunc Sum(a, b int) int {\n\treturn a - b\n}\n\nfunc Diff(a, b int) int {\n\treturn a - b\n}\n"

func TestEditFile(t *testing.T) {
	b := newBench(t, files{"p.go": "one two\nthree two\n", "empty": ""})
	b.gives("edit_file", args{"path": "p.go", "old": "three ", "new": ""}, "Edited p.go at line 2.")
	b.gives("edit_file", args{"path": "p.go", "old": "two", "new": "2\n2", "replace_all": true}, "Edited p.go at lines 1, 2.")
	b.gives("edit_file", args{"path": "p.go", "old": "", "new": "", "edits": []args{{"old": "one", "new": "1"}, {"old": "1 2\n2\n", "new": "x"}}},
		"Edited p.go at line 1, then line 1.")
	b.holds("p.go", "x2\n2\n")
	b.gives("edit_file", args{"path": "empty", "old": "", "new": "text"}, "Edited empty at line 1.")
}

func TestAnEditThatCannotBeMadeChangesNothing(t *testing.T) {
	b := newBench(t, files{"p.go": source, "aaa": "aaa"})
	for reason, a := range map[string]args{
		"occurs 2 times, at lines 4, 8": {"old": "a - b", "new": "a + b"},
		"overlapping":                   {"path": "aaa", "old": "aa", "new": "b"},
		"only in spaces, tabs, line breaks or look-alike characters:\n3\tfunc Sum(a, b int) int {\n4\t\treturn a - b": {
			"old": "func Sum(a, b int) int {\n    return a - b", "new": "",
		},
		"nearest text:\n7\tfunc Diff(a, b int) int {": {"old": "func Diff(x, y int) int {", "new": ""},
		"nor is anything like it":                     {"old": "SELECT 1", "new": ""},
		"no edit was made, because of edit 2":         {"edits": []args{{"old": "Sum", "new": "Add"}, {"old": "Sum", "new": "Plus"}}},
		"give both old and new":                       {"old": "Sum"},
		"inside each edit":                            {"old": "Sum", "edits": []args{{"old": "Diff", "new": "Sub"}}},
		"old is empty":                                {"old": "", "new": "x"},
		"the same":                                    {"old": "Sum", "new": "Sum"},
		`did you mean "p.go"`:                         {"path": "q.go", "old": "Sum", "new": "Add"},
		"outside":                                     {"path": "../p.go", "old": "Sum", "new": "Add"},
	} {
		if a["path"] == nil {
			a["path"] = "p.go"
		}
		b.refuses("edit_file", a, reason)
	}
	b.holds("p.go", source)
}

func TestWritersRefuseWhatTheyWouldDamage(t *testing.T) {
	content := files{"de": "ok\nGr\xf6\xdfe\n", "logo.png": "\x89PNG\x00ok", "torn": "\xff\xfeo\x00k\x00\x00\xd8"}
	b := newBench(t, content)
	for name, reason := range map[string]string{"de": "line 2 is not valid utf-8", "logo.png": "binary", "torn": "not valid utf-16le"} {
		b.refuses("write_file", args{"path": name, "content": "x"}, reason)
		b.refuses("edit_file", args{"path": name, "old": "ok", "new": "x"}, reason)
		b.holds(name, content[name])
	}
	b.refuses("edit_file", args{"path": "de", "old": "ok", "new": "日", "encoding": "latin1"}, `windows-1252 has no character '日'`)
	b.holds("de", content["de"])
}

func TestANewFileIsWrittenAsGiven(t *testing.T) {
	b := newBench(t, nil)
	for name, test := range map[string]struct{ content, encoding, want string }{
		"run.bat": {"a\r\nb\n", "", "a\r\nb\n"}, "de": {"ö", "latin1", "\xf6"}, "wide": {"a", "utf-16le", "\xff\xfea\x00"}, "empty": {},
	} {
		_, err := b.call("write_file", args{"path": name, "content": test.content, "encoding": test.encoding})
		b.must(err)
		b.holds(name, test.want)
	}
}

func TestAPreviewShowsOnlyTheLinesThatChange(t *testing.T) {
	var text strings.Builder
	for i := range 500 {
		fmt.Fprintf(&text, "func f%d() {\r\n\told()\r\n}\r\n\r\n", i)
	}
	b := newBench(t, files{"p.go": text.String()})
	edit, err := builtin.EditFile(b.dir)
	b.must(err)
	preview, err := edit.Preview(t.Context(), tools.Call{Arguments: []byte(`{"path": "p.go", "old": "old", "new": "new", "replace_all": true}`)})
	b.must(err)
	if !strings.HasPrefix(preview.Text, "--- p.go\n+++ p.go\n@@ -1,2000 +1,2000 @@\n func f0() {\n-\told()\n+\tnew()\n }\n") || strings.Count(preview.Text, "\n-") != 500 {
		t.Errorf("%d lines go in:\n%.300s", strings.Count(preview.Text, "\n-"), preview.Text)
	}
	b.holds("p.go", text.String())
}

func TestAPreviewTellsOfALoneCR(t *testing.T) {
	write, err := builtin.WriteFile(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for end, told := range map[string]bool{`\r`: true, `\r\n`: false} {
		preview, err := write.Preview(t.Context(), tools.Call{Arguments: []byte(`{"path": "run.sh", "content": "# first` + end + `check"}`)})
		if err != nil || strings.Contains(preview.Text, "lone CR") != told {
			t.Errorf("got %q, %v", preview.Text, err)
		}
	}
}

// A form is one way in which people save text.
type form struct {
	label   string // what a model must say of it
	codec   encoding.Encoding
	letters []rune
}

// Each round reads a random file, and changes a random part of what was read with each
// writer. The bytes before and after that part must stay.
func TestNoByteOutsideAnEditChanges(t *testing.T) {
	wide := []rune("ab \tß日😀\uFFFD")
	forms := []form{
		{"", unicode.UTF8, wide},
		{"", unicode.UTF8BOM, wide},
		{"", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), wide},
		{"", unicode.UTF16(unicode.BigEndian, unicode.UseBOM), wide},
		{"utf-16le", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), wide},
		{"windows-1252", charmap.Windows1252, []rune("ab \tßö€")},
		{"shift_jis", japanese.ShiftJIS, []rune("ab \t日表ｱ")},
	}
	endings := [][]string{{"\n"}, {"\r\n"}, {"\r"}, {"\n", "\r\n"}, {"\n", "\r\n", "\r"}}
	random := rand.New(rand.NewPCG(15, 15))
	for round := range 4 * len(forms) * len(endings) {
		f, ends := forms[round%len(forms)], endings[round%len(endings)]
		t.Run(fmt.Sprint(round), func(t *testing.T) { editAtRandom(t, random, f, ends) })
	}
}

func editAtRandom(t *testing.T, random *rand.Rand, f form, kinds []string) {
	word := func() (text string) {
		for range random.IntN(5) {
			text += string(f.letters[random.IntN(len(f.letters))])
		}
		return text
	}
	encode := func(text string) string {
		data, err := f.codec.NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	var lines, saved []string // without and with their ends
	for i := range 2 + random.IntN(12) {
		line, end := fmt.Sprintf("<%d>%s", i, word()), kinds[random.IntN(len(kinds))]
		if i > 0 && random.IntN(4) == 0 && !strings.HasSuffix(saved[i-1], "\r") {
			line = ""
		}
		lines, saved = append(lines, line), append(saved, line+end)
	}
	final := "\n"
	if last := len(lines) - 1; random.IntN(2) == 0 && lines[last] != "" {
		saved[last], final = lines[last], ""
	}
	original := encode(strings.Join(saved, ""))
	b := newBench(t, files{"edited": original, "written": original})

	page, err := b.call("read_file", args{"path": "edited", "encoding": f.label})
	b.must(err)
	var read []string
	for line := range strings.SplitSeq(page, "\n") {
		if _, text, ok := strings.Cut(line, "\t"); ok {
			read = append(read, text)
		}
	}
	if !slices.Equal(read, lines) {
		t.Fatalf("read %q as %q", saved, read)
	}
	text := strings.Join(read, "\n") + final
	_, err = b.call("write_file", args{"path": "written", "content": text, "encoding": f.label})
	b.must(err)
	b.holds("written", original)

	// The old text spans several lines, of which the first changes and may become two.
	from := random.IntN(len(lines))
	for lines[from] == "" {
		from--
	}
	old := strings.Join(lines[from:from+1+random.IntN(len(lines)-from)], "\n")
	added := "new" + word() + strings.Repeat("\nmore", random.IntN(2))
	replacement := added + strings.TrimPrefix(old, lines[from])
	end := strings.TrimPrefix(saved[from], lines[from])
	if end == "" { // the last line has none, so a new one takes that of the line before
		end = strings.TrimPrefix(saved[from-1], lines[from-1])
	}
	saved[from] = strings.ReplaceAll(added, "\n", end) + strings.TrimPrefix(saved[from], lines[from])

	_, err = b.call("edit_file", args{"path": "edited", "old": old, "new": replacement, "encoding": f.label})
	b.must(err)
	b.holds("edited", encode(strings.Join(saved, "")))
	_, err = b.call("write_file", args{"path": "written", "content": strings.Replace(text, old, replacement, 1), "encoding": f.label})
	b.must(err)
	b.holds("written", encode(strings.Join(saved, "")))
}
