package builtin_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestListFiles(t *testing.T) {
	b := newBench(t, files{"a.go": "x", "cmd/run/main.go": "xy", "cmd/README": "", "logo.png": "\x89PNG\x00"})
	b.gives("list_files", args{}, "a.go\t1", "cmd/README\t0", "cmd/run/main.go\t2", "[files 1-3 of 3]")
	b.gives("list_files", args{"pattern": "*.{go,rs}", "offset": 1}, "cmd/run/main.go\t2", "[files 2-2 of 2]")
	for _, a := range []args{
		{"path": "./cmd/run/"},
		{"path": b.path("cmd/run")},
		{"path": "cmd/run/main.go"},
		{"pattern": "cmd/**/*.go"},
		{"path": "cmd", "pattern": "run/*"},
	} {
		b.gives("list_files", a, "cmd/run/main.go\t2", "[files 1-1 of 1]")
	}
	b.gives("list_files", args{"pattern": "*.rs"}, "[no files]")
	b.gives("list_files", args{"offset": 3}, "[no files at offset=3; the total is 3]")
	b.refuses("list_files", args{"pattern": "[a"}, "not a valid glob")
	b.refuses("list_files", args{"pattern": strings.Repeat("{,}", 50)}, "at most 4")
	b.refuses("list_files", args{"offset": -1}, "negative")
	b.refuses("list_files", args{"path": "missing"}, `"missing"`)
}

func TestReadFile(t *testing.T) {
	b := newBench(t, files{"a": "one\n\nthree\nfour", "empty": "", "dir/bin": "\x00", "latin1": "caf\xe9"})
	b.gives("read_file", args{"path": "a"}, "1\tone", "2\t", "3\tthree", "4\tfour")
	b.gives("read_file", args{"path": "a", "offset": 3, "limit": 1}, "3\tthree", "[more lines follow; continue with offset=4]")
	b.gives("read_file", args{"path": "a", "offset": 4, "limit": 1}, "4\tfour")
	b.gives("read_file", args{"path": "a", "offset": 9}, "[no lines at offset=9; the last is 4]")
	b.gives("read_file", args{"path": "empty"}, "[the file is empty]")
	b.gives("read_file", args{"path": "latin1"}, "1\tcaf\uFFFD")
	b.refuses("read_file", args{"path": "dir"}, "a folder")
	b.refuses("read_file", args{"path": "dir/bin"}, "binary")
	b.refuses("read_file", args{"path": "a", "limit": -1}, "negative")
}

func TestGrep(t *testing.T) {
	b := newBench(t, files{"a.go": "Fix\nfix it\n", "b/c.md": "fix\n", "bin": "fix\x00"})
	b.gives("grep", args{"pattern": "^fix"}, "a.go:2:fix it", "b/c.md:1:fix", "[matches 1-2 of 2]")
	b.gives("grep", args{"pattern": "fix$", "glob": "*.go", "ignore_case": true}, "a.go:1:Fix", "[matches 1-1 of 1]")
	b.gives("grep", args{"pattern": "it", "path": "b"}, "[no matches]")
	b.refuses("grep", args{"pattern": "fix("}, "backslash")
	b.refuses("grep", args{"pattern": ""}, "1 to 4096")
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	const crlf = "naïve 日本\r\nend\r\n"
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for _, text := range []string{crlf, "\uFEFF" + crlf, utf16(unicode.LittleEndian), utf16(unicode.BigEndian)} {
		b := newBench(t, files{"a": text, ".gitignore": "\uFEFF.gitignore\r\n*.log\r\n", "b.log": "end"})
		b.gives("read_file", args{"path": "a"}, "1\tnaïve 日本", "2\tend")
		b.gives("grep", args{"pattern": "^naïve|end$|log"}, "a:1:naïve 日本", "a:2:end", "[matches 1-2 of 2]")
	}
}

func TestLongLinesAreCutAloud(t *testing.T) {
	pad := strings.Repeat("日", 100_000)
	b := newBench(t, files{
		"min.js": pad + "needle" + pad + "\nnext",
		"huge":   strings.Repeat("x", 2<<20-6) + "needle",
	})
	b.gives("read_file", args{"path": "min.js"}, "1\t"+pad[:3999]+" [… 596007 more bytes in this line]", "2\tnext")
	b.gives("grep", args{"pattern": "needle"},
		"min.js:1:[299898 bytes …] "+pad[:102]+"needle"+pad[:192]+" [… 299808 more bytes in this line]",
		"[1 lines were searched only in their first 1 MiB]",
		"[matches 1-1 of 1]")
}

func TestPagesAddUpToTheWhole(t *testing.T) {
	content, want := files{}, map[string][]string{}
	for i := 1; i <= 700; i++ {
		name, line := fmt.Sprintf("d/%03d", i), strings.Repeat("w", i/5)
		content[name] = ""
		content["big"] += line + "\n"
		want["list_files"] = append(want["list_files"], name+"\t0")
		want["read_file"] = append(want["read_file"], fmt.Sprintf("%d\t%s", i, line))
		want["grep"] = append(want["grep"], fmt.Sprintf("big:%d:%s", i, line))
	}
	b := newBench(t, content)
	next := regexp.MustCompile(`continue with offset=(\d+)]$`)
	for tool, a := range map[string]args{"list_files": {"path": "d"}, "read_file": {"path": "big"}, "grep": {"pattern": "^"}} {
		var got []string
		for {
			page, err := b.call(tool, a)
			b.must(err)
			lines := slices.DeleteFunc(strings.Split(page, "\n"), func(line string) bool { return line[0] == '[' })
			if len(lines) > 300 || len(page) > 12<<10+100 {
				t.Errorf("%s gave %d lines and %d bytes", tool, len(lines), len(page))
			}
			got = append(got, lines...)
			match := next.FindStringSubmatch(page)
			if match == nil {
				break
			}
			a["offset"], err = strconv.Atoi(match[1])
			b.must(err)
		}
		if !slices.Equal(got, want[tool]) {
			t.Errorf("the %d lines of %s are not the whole", len(got), tool)
		}
	}
}

func TestHiddenFilesAreHiddenFromEveryReader(t *testing.T) {
	content := files{
		".gitignore":        "*.log\n/build/\n!.env\n.gitignore\n",
		"sub/.gitignore":    "!keep.log\nlocal.txt\n",
		".git/info/exclude": "scratch\n",
	}
	hidden := map[string]string{
		"a.log": "ignores", "sub/b.log": "ignores", "build/x/out": "ignores", "sub/deep/local.txt": "ignores", "scratch": "ignores",
		".env": "secrets", "sub/.env.production": "secrets", "tls/Server.KEY": "secrets", ".ssh/config": "secrets", ".git/config": "secrets",
	}
	shown := []string{".env.example", "local.txt", "sub/build/in", "sub/keep.log", "z/local.txt"}
	var listed, found []string
	for name := range hidden {
		content[name] = "needle"
	}
	for _, name := range shown {
		content[name] = "needle"
		listed, found = append(listed, name+"\t6"), append(found, name+":1:needle")
	}

	b := newBench(t, content)
	b.gives("list_files", args{}, append(listed, "[files 1-5 of 5]")...)
	b.gives("grep", args{"pattern": "needle"}, append(found, "[matches 1-5 of 5]")...)
	for _, name := range shown {
		b.gives("read_file", args{"path": name}, "1\tneedle")
	}
	outside := newBench(t, files{"out": "needle"})
	hidden["z/../.env"], hidden["../002/out"], hidden[outside.path("out")] = "secrets", "outside", "outside"
	for name, reason := range hidden {
		b.refuses("read_file", args{"path": name}, reason)
		b.refuses("list_files", args{"path": name}, reason)
		b.refuses("grep", args{"path": name, "pattern": "needle"}, reason)
	}
}
