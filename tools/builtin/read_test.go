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
	b.gives("list_files", args{}, "a.go\t1", "cmd/README\t0", "cmd/run/main.go\t2", "[files or folders not listed: 1 binary (logo.png)]", "[files 1-3 of 3]")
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
	b.gives("list_files", args{"path": "cmd", "offset": 3}, "[no files at offset=3; the total is 2]")
	b.refuses("list_files", args{"pattern": "[a"}, "not a valid glob")
	b.refuses("list_files", args{"pattern": strings.Repeat("{,}", 50)}, "at most 4")
	b.refuses("list_files", args{"offset": -1}, "negative")
	b.refuses("list_files", args{"path": "missing"}, `"missing"`)
}

func TestReadFile(t *testing.T) {
	b := newBench(t, files{"a": "one\n\nthree\nfour", "empty": "", "dir/bin": "\x00"})
	b.gives("read_file", args{"path": "a"}, "1\tone", "2\t", "3\tthree", "4\tfour", "[lines 1-4 of 4]")
	b.gives("read_file", args{"path": "a", "offset": 3, "limit": 1}, "3\tthree", "[lines 3-3 of 4; continue with offset=4]")
	b.gives("read_file", args{"path": "a", "offset": 4, "limit": 1}, "4\tfour", "[lines 4-4 of 4]")
	b.gives("read_file", args{"path": "a", "offset": 9}, "[no lines at offset=9; the last is 4]")
	b.gives("read_file", args{"path": "empty"}, "[the file is empty]")
	b.refuses("read_file", args{"path": "dir"}, "a folder")
	b.refuses("read_file", args{"path": "dir/bin"}, "binary")
	b.refuses("read_file", args{"path": "a", "limit": -1}, "negative")
}

func TestGrep(t *testing.T) {
	b := newBench(t, files{"a.go": "Fix\nfix it\n", "b/c.md": "fix\n"})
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
	for _, text := range []string{crlf, strings.ReplaceAll(crlf, "\n", ""), "\uFEFF" + crlf, utf16(unicode.LittleEndian), utf16(unicode.BigEndian)} {
		b := newBench(t, files{"a": text, ".gitignore": "\uFEFF.gitignore\r\n*.log\r\n", "b.log": "end"})
		b.gives("read_file", args{"path": "a"}, "1\tnaïve 日本", "2\tend", "[lines 1-2 of 2]")
		b.gives("grep", args{"pattern": "^naïve|end$|log"}, "a:1:naïve 日本", "a:2:end", "[files or folders not searched: 2 ignored by git]", "[matches 1-2 of 2]")
	}
}

func TestALineEndAcrossTwoReadsCountsOnce(t *testing.T) {
	for _, start := range []string{"", "x"} { // between them, a CR falls on every offset
		b := newBench(t, files{"a": start + strings.Repeat("\r\n", 100_000) + "end"})
		b.gives("grep", args{"pattern": "end"}, "a:100001:end", "[matches 1-1 of 1]")
	}
}

func TestOtherEncodingsAreReadRightOrNamed(t *testing.T) {
	const advice = "give the file's real encoding, such as windows-1252 or shift_jis, as the encoding argument]"
	b := newBench(t, files{"de": "ok\nGr\xf6\xdfe\n", "sub/jp": "\x93\xfa\x96\x7b", "sub/wide": "h\x00i\x00"})
	b.gives("read_file", args{"path": "de"}, "1\tok", `2	Gr\xF6\xDFe`,
		`[line 2 is not valid utf-8, so some bytes are shown as \xNN or U+FFFD; `+advice, "[lines 1-2 of 2]")
	b.gives("grep", args{"pattern": "Größe", "path": "de"},
		"[de is not valid utf-8, so matches beyond ASCII may be missing there; "+advice, "[no matches]")
	b.gives("grep", args{"pattern": "Größe", "path": "de", "encoding": "cp1252"}, "de:2:Größe", "[matches 1-1 of 1]")
	b.gives("read_file", args{"path": "sub/jp", "encoding": "Shift_JIS"}, "1\t日本", "[lines 1-1 of 1]")
	b.refuses("read_file", args{"path": "sub/wide"}, "utf-16le")
	b.gives("read_file", args{"path": "sub/wide", "encoding": "utf-16le"}, "1\thi", "[lines 1-1 of 1]")
	b.refuses("read_file", args{"path": "de", "encoding": "klingon"}, "not known")
}

func TestGrepFindsAccentsInEitherForm(t *testing.T) {
	b := newBench(t, files{"a": "Größe\nGro\u0308ße\nGroße\n"})
	for _, pattern := range []string{"^größe$", "ro\u0308ß", "ö+ß|x"} {
		b.gives("grep", args{"pattern": pattern, "ignore_case": true}, "a:1:Größe", "a:2:Gro\u0308ße", "[matches 1-2 of 2]")
	}
}

func TestGrepShowsContext(t *testing.T) {
	b := newBench(t, files{"a": "1\nx\nx\n4\n5\nx\n7\n8\n9\nx\n", "b": "x\n2\n3\n"})
	b.gives("grep", args{"pattern": "x", "context": 1},
		"a-1-1", "a:2:x", "a:3:x", "a-4-4", "a-5-5", "a:6:x", "a-7-7", "--", "a-9-9", "a:10:x", "--", "b:1:x", "b-2-2", "[matches 1-5 of 5]")
	b.gives("grep", args{"pattern": "x", "context": 2, "offset": 3},
		"a-8-8", "a-9-9", "a:10:x", "--", "b:1:x", "b-2-2", "b-3-3", "[matches 4-5 of 5]")
	b.refuses("grep", args{"pattern": "x", "context": 21}, "0 to 20")
}

func TestGrepSaysWhatItSkipped(t *testing.T) {
	b := newBench(t, files{".gitignore": "build/\n*.log", "build/a": "x", "a.log": "x", "a.bin": "x\x00", ".env": "x", ".git/HEAD": "x"})
	b.gives("grep", args{"pattern": "x"},
		"[files or folders not searched: 1 binary (a.bin); 2 ignored by git; 1 that may hold secrets]", "[no matches]")
}

func TestGrepShowsTheMatchInALongLine(t *testing.T) {
	pad := strings.Repeat("日", 500_000)
	newBench(t, files{"min.js": pad + "needle" + pad + "\nnext"}).gives("grep", args{"pattern": "needle"},
		"min.js:1:[1499898 bytes …] "+pad[:102]+"needle"+pad[:192]+" [… 1499808 more bytes in this line]", "[matches 1-1 of 1]")
}

func TestALongLineIsReadInPages(t *testing.T) {
	line := `["` + strings.Repeat("日本a", 5000) + `"]`
	b := newBench(t, files{"a.json": "first\n" + line + "\nlast"})
	b.gives("read_file", args{"path": "a.json"}, "1\tfirst", "[lines 1-1 of 3; continue with offset=2]")
	part := regexp.MustCompile(`^2\t(?:\[\d+ bytes …] )?(\S+)(?: \[… .*\n\[part of line 2 of 3; continue with offset=2 column=(\d+)]|\n3\tlast\n\[lines 2-3 of 3])$`)
	var got strings.Builder
	for column := 1; column > 0; {
		page, err := b.call("read_file", args{"path": "a.json", "offset": 2, "column": column})
		b.must(err)
		match := part.FindStringSubmatch(page)
		if match == nil {
			t.Fatalf("column %d gave %s", column, page)
		}
		got.WriteString(match[1])
		column, _ = strconv.Atoi(match[2])
	}
	if got.String() != line {
		t.Errorf("the pages add up to %d bytes of %d", got.Len(), len(line))
	}
}

func TestNamesThatAreHardToTypeAreFoundOrSuggested(t *testing.T) {
	for stored, typed := range map[string]string{
		"Cafe\u0301/menu\u0308.txt": "Café/menü.txt",
		"Notes 9.41\u202fAM.txt":    "Notes 9.41 AM.txt",
		"Ann’s\u00a0plan\u200e.md":  "Ann's plan.md",
	} {
		b := newBench(t, files{stored: "old"})
		b.gives("read_file", args{"path": typed}, "1\told", "[lines 1-1 of 1]")
		b.gives("write_file", args{"path": typed, "content": "new"}, "Wrote 3 bytes to "+stored+".")
		b.holds(stored, "new")
	}
	b := newBench(t, files{"docs/plan – v2.md": "", "docs/prod.env": ""})
	b.refuses("read_file", args{"path": "docs/plan - v2.md"}, `did you mean "docs/plan – v2.md"?`)
	b.refuses("grep", args{"path": "dosc/x", "pattern": "x"}, `did you mean "docs/x"?`)
	if _, err := b.call("read_file", args{"path": "docs/prod.emv"}); err == nil || strings.Contains(err.Error(), "prod.env") {
		t.Errorf("got %v", err)
	}
}

func TestSecretsUnderOtherNames(t *testing.T) {
	for name := range strings.FieldsSeq(`.env-production .env_local .env~ #.env# prod.env.old app.env.local secrets.prod.yaml
		app-secrets.json db-secret.yml credentials.yml server.key.bak server.key.2026-01-31 .server.key.swp tls.pem.orig.1
		secrets.yaml.bak2 .ssh.bak/config a/b/.docker/config.json a/.config/gh/hosts.yml
		db.env.test env.production staging.env.txt secret.prod.yaml secret.json tls.key.new server.key_prod app.env.staging.bak
		credentials aws/Credentials credentials.txt credentials.bak .smb-credentials token.json gmail_token.json token.json.old token.pickle
		.token access_token.txt api_key.txt openai-api-key passwords.txt`) {
		b := newBench(t, files{name: "x"})
		b.refuses("read_file", args{"path": name}, "secrets")
		b.gives("grep", args{"pattern": "x"}, "[files or folders not searched: 1 that may hold secrets]", "[no matches]")
	}
	for name := range strings.FieldsSeq(`secrets.go api.key.ts config.env.js .env.local.example secrets.example.yaml
		docs/secrets.md secret-scanning.yml environment.yml notes.txt.bak app.log.1 2026 env/site.py env.production.ts env_test.go
		app.prod.yaml requirements-dev.txt credentials/tls.go go/token/token.go secrets/doc.go design/tokens.json
		tokenizer.json credentials.py bin/get-token`) {
		newBench(t, files{name: "x"}).gives("grep", args{"pattern": "x"}, name+":1:x", "[matches 1-1 of 1]")
	}
}

func TestAFolderMayHaveTheNameOfASecretFile(t *testing.T) {
	b := newBench(t, files{"credentials/tls.go": "x", "credentials/token": "x"})
	b.gives("grep", args{"pattern": "x", "path": "credentials"}, "credentials/tls.go:1:x", "[files or folders not searched: 1 that may hold secrets]", "[matches 1-1 of 1]")
	b.gives("read_file", args{"path": "credentials/tls.go"}, "1\tx", "[lines 1-1 of 1]")
	b.refuses("write_file", args{"path": "new/credentials", "content": "x"}, "secrets")
}

func TestIgnoreFilesAboveTheFolderApply(t *testing.T) {
	b := newBench(t, files{
		".gitignore": "kept", "repo/.git/info/exclude": "excluded", "repo/.gitignore": "*.log\n/app/src/anchored\nout/", "repo/app/.gitignore": "src/local",
		"repo/app/src/a.log": "x", "repo/app/src/anchored": "x", "repo/app/src/local": "x", "repo/app/src/excluded": "x", "repo/app/src/kept": "x",
		"repo/out/report": "x",
	})
	src := bench{t, b.path("repo/app/src")}
	src.gives("grep", args{"pattern": "x"}, "kept:1:x", "[files or folders not searched: 4 ignored by git]", "[matches 1-1 of 1]")
	src.refuses("read_file", args{"path": "a.log"}, "ignores")
	bench{t, b.path("repo/out")}.gives("grep", args{"pattern": "x"}, "report:1:x", "[matches 1-1 of 1]")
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
	b.gives("list_files", args{}, append(listed, "[files or folders not listed: 7 ignored by git; 4 that may hold secrets]", "[files 1-5 of 5]")...)
	b.gives("grep", args{"pattern": "needle"}, append(found, "[files or folders not searched: 7 ignored by git; 4 that may hold secrets]", "[matches 1-5 of 5]")...)
	for _, name := range shown {
		b.gives("read_file", args{"path": name}, "1\tneedle", "[lines 1-1 of 1]")
	}
	outside := newBench(t, files{"out": "needle"})
	hidden["z/../.env"], hidden["../002/out"], hidden[outside.path("out")] = "secrets", "outside", "outside"
	for name, reason := range hidden {
		b.refuses("read_file", args{"path": name}, reason)
		b.refuses("list_files", args{"path": name}, reason)
		b.refuses("grep", args{"path": name, "pattern": "needle"}, reason)
		b.refuses("write_file", args{"path": name, "content": "x"}, reason)
		b.refuses("edit_file", args{"path": name, "old": "needle", "new": "x"}, reason)
	}
}
