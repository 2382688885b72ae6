package main

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const megabyte = 1_000_000

// A source is Go's own source tree, to which nothing here was tuned.
type source struct {
	root  string
	files []string // of Go, by their paths within root
	prose []string // the words of the comments in some of them
}

// proseWords is enough for a thousand messages that are all different.
const proseWords = 400_000

func readSource(ctx context.Context) (*source, error) {
	goroot, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	s := &source{root: filepath.Join(strings.TrimSpace(string(goroot)), "src")}
	err = fs.WalkDir(os.DirFS(s.root), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.Contains(path, "testdata") {
			return err
		}
		s.files = append(s.files, path)
		if len(s.prose) >= proseWords {
			return nil
		}
		text, err := os.ReadFile(filepath.Join(s.root, path))
		for line := range strings.Lines(string(text)) {
			if comment, ok := strings.CutPrefix(line, "// "); ok {
				s.prose = append(s.prose, strings.Fields(comment)...)
			}
		}
		return err
	})
	return s, err
}

// passage returns the nth passage of so many words, on one line.
func (s *source) passage(n, words int) string {
	from := n * words % (len(s.prose) - words)
	return strings.Join(s.prose[from:from+words], " ")
}

// file returns the nth of so many files that are spread over the tree.
func (s *source) file(n, of int) string { return s.files[n*len(s.files)/of] }

// write makes a file of about a size out of the tree's files, and ends it with a line.
func (s *source) write(path string, size int, lastLine string) error {
	text := make([]byte, 0, size)
	for n := 0; len(text) < size; n++ {
		part, err := os.ReadFile(filepath.Join(s.root, s.files[n%len(s.files)]))
		if err != nil {
			return err
		}
		text = append(text, part...)
	}
	return os.WriteFile(path, []byte(strings.ToValidUTF8(string(text[:size]), "")+"\n"+lastLine+"\n"), 0o600)
}
