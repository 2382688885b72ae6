package repocheck_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// files returns the repository's files with a suffix, by path.
func files(t *testing.T, suffix string) map[string]string {
	t.Helper()
	root, found := os.DirFS("../.."), map[string]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata"):
			return fs.SkipDir
		case strings.HasSuffix(name, suffix):
			data, err := fs.ReadFile(root, name)
			found[name] = string(data)
			return err
		}
		return nil
	})
	if err != nil || len(found) == 0 {
		t.Fatalf("looking for %s files: %v", suffix, err)
	}
	return found
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestTheManualsGoCodeIsTakenFromCodeThatCompiles(t *testing.T) {
	var source strings.Builder
	for _, code := range files(t, ".go") {
		source.WriteString(squeeze(code) + "\n")
	}
	block := regexp.MustCompile("(?s)```go\r?\n(.*?)```")
	for page, text := range files(t, ".md") {
		for _, match := range block.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(source.String(), squeeze(match[1])) {
				t.Errorf("%s has code that no Go file has:\n%s", page, match[1])
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`(?:^|[\s!(])\[[^]]*\]\(([^)#:]+)(#[^)]*)?\)`)
	for page, text := range files(t, ".md") {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(path.Join("../..", path.Dir(page), match[1])); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, match[1])
			}
		}
	}
}
