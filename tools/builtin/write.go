package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/textenc"
	"github.com/agentteam/agentteam/tools"
)

var (
	errRemoved = errors.New("it has been moved or removed since you saw it, so nothing was written; repeat the call if it should still exist")
	errMisread = errors.New("you read it in the wrong encoding; read it again in the right one before you replace it")
)

type writeArgs struct {
	Path     string `json:"path"`
	Content  string `json:"content" jsonschema:"the whole file"`
	Encoding string `json:"encoding,omitempty" jsonschema:"if not UTF-8"`
}

func (f folder) writeTool() tools.Tool {
	return writerTool(f, writeName, "Create or replace a text file, and the folders above it.", planWrite)
}

func planWrite(ctx context.Context, t *tree, args writeArgs) (*change, error) {
	c, seen, err := t.begin(ctx, args.Path, args.Encoding)
	if err != nil {
		return nil, pathError(args.Path, err)
	}
	c.after = c.before.replace([]int{0}, c.before.text, strings.TrimPrefix(args.Content, c.before.mark))
	switch {
	case c.info == nil && c.isStale(seen):
		return nil, pathError(args.Path, missingError{errRemoved, t.seen(c.path, absent)})
	case c.after.text == c.before.text: // nothing can be lost, as when a call is repeated after a crash
	case c.isStale(seen):
		return nil, pathError(args.Path, errChanged)
	case c.wasMisread(seen):
		return nil, pathError(args.Path, errMisread)
	}
	if c.info == nil && strings.HasPrefix(c.after.encoding.Name, "utf-16") && !strings.HasPrefix(args.Content, textenc.Mark) {
		c.after.mark = textenc.Mark // without which it would pass for binary
	}
	c.summary = fmt.Sprintf("Wrote %d bytes to %s.", len(args.Content), display(c.path))
	return c, nil
}

// wasMisread reports whether the agent was shown stand-ins for some of the file's characters, which it may have copied.
func (c *change) wasMisread(seen version) bool {
	_, label := seen.parts()
	readAs, err := textenc.Named(label)
	if label == "" || label == c.before.encoding.Name || err != nil {
		return false
	}
	_, err = readAs.Decode(c.old)
	return err != nil
}
