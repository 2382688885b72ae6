package repocheck_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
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
	link := regexp.MustCompile(`(?:^|[\s!(])\[[^]]*\]\(([^)#:]*)(?:#([^)]*))?\)`)
	pages := files(t, ".md")
	for page, text := range pages {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			if _, err := os.Stat(path.Join("../..", target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, target)
			}
			if anchor != "" && !slices.Contains(anchorsOf(pages[target]), anchor) {
				t.Errorf("%s links to %s#%s, which is no heading there", page, target, anchor)
			}
		}
	}
}

// anchorsOf returns the anchors that GitHub makes of a page's headings.
func anchorsOf(page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\pL\d _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*?)\r?$`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}
