package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A corpus gathers texts up to a size. It takes none twice, since a repeat is cheap to count.
type corpus struct {
	strings.Builder
	size int
	seen map[string]bool
}

func (c *corpus) full() bool { return c.Len() >= c.size }

func (c *corpus) add(text string) {
	if !c.full() && !c.seen[text] {
		c.seen[text] = true
		c.WriteString(text + "\n")
	}
}

// writeCorpus makes the text that all sides work on: recorded messages, or else Go's sources.
func (b *bench) writeCorpus(ctx context.Context) error {
	c := &corpus{size: b.textBytes, seen: map[string]bool{}}
	for _, file := range b.recordedRuns() {
		if err := c.addRun(file); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	recorded := c.Len()
	b.source = "the messages of recorded agent runs"
	if !c.full() {
		b.source = "source files from GOROOT, since there are no recorded runs"
		if recorded > 0 {
			b.source = fmt.Sprintf("%d%% messages of recorded agent runs, the rest source files from GOROOT", 100*recorded/c.size)
		}
		if err := c.addGoSources(ctx); err != nil {
			return err
		}
	}
	if !c.full() {
		return fmt.Errorf("found only %d of %d bytes of text", c.Len(), c.size)
	}
	b.text = filepath.Join(b.scratch, "text")
	return os.WriteFile(b.text, []byte(strings.ToValidUTF8(c.String()[:c.size], "")), 0o600)
}

func (c *corpus) addRun(file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var run struct {
		Messages []struct {
			Content   any
			ToolCalls []struct{ Function struct{ Arguments string } } `json:"tool_calls"`
		}
	}
	err = json.Unmarshal(data, &run)
	for _, message := range run.Messages {
		if text, ok := message.Content.(string); ok {
			c.add(text)
		}
		for _, call := range message.ToolCalls {
			c.add(call.Function.Arguments)
		}
	}
	return err
}

// addGoSources reads packages that have prose and code, and few generated tables.
func (c *corpus) addGoSources(ctx context.Context) error {
	root, _, err := execute(ctx, nil, "go", "env", "GOROOT")
	if err != nil {
		return err
	}
	sources := os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))
	for _, folder := range []string{"net", "go", "encoding", "os"} {
		err := fs.WalkDir(sources, folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || c.full() || entry.IsDir() || filepath.Ext(path) != ".go" {
				return err
			}
			text, err := fs.ReadFile(sources, path)
			c.add(string(text))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
