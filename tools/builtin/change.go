package builtin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/textenc"
	"github.com/agentteam/agentteam/tools"
)

// maxWriteBytes is the largest file that the writers take. They hold it in memory several times over.
const maxWriteBytes = 32 << 20

const anyoneWrites fs.FileMode = 0o222

var (
	errChanged  = errors.New("it has changed since you read it or asked to write it, so nothing was written; read it again, and make your change to what is there now")
	errReadOnly = errors.New("it is read-only, so nothing was written")
	errTooLarge = fmt.Errorf("it is over %d MiB, which the file tools do not write", maxWriteBytes>>20)
)

// A change is a write that has been worked out and not yet made.
type change struct {
	path          string
	info          fs.FileInfo // nil if the file is new
	old           []byte
	before, after document
	summary       string // of what was done, for the model
}

// A planner works out the change that a call asks for.
type planner[In any] func(ctx context.Context, t *tree, in In) (*change, error)

// writerTool makes a tool that previews and saves the changes of plan.
func writerTool[In any](f folder, name, description string, plan planner[In]) tools.Tool {
	then := func(finish func(*change, *tree) (tools.Result, error)) tools.Tool {
		return fileTool(f, name, description, func(ctx context.Context, t *tree, in In) (tools.Result, error) {
			c, err := plan(ctx, t, in)
			err = cmp.Or(err, ctx.Err())
			if err != nil {
				return tools.Result{}, err
			}
			result, err := finish(c, t)
			if err != nil {
				return tools.Result{}, pathError(c.path, err)
			}
			return result, nil
		})
	}
	tool := then((*change).save)
	tool.Preview = then((*change).preview).Run
	tool.Changes, tool.NeedsApproval = true, true
	return tool
}

// begin reads the file at a model's path, which need not exist, for a change. It refuses
// one that the readers hide. The version is the one that the agent last saw, if any.
func (t *tree) begin(ctx context.Context, given, label string) (*change, version, error) {
	named, target, err := t.locate(given)
	if err != nil {
		return nil, "", err
	}
	c := &change{path: target}
	c.old, c.info, err = t.content(target)
	if err != nil {
		return nil, "", err
	}
	seen := version(tools.Seen(ctx, t.seenName(target)))
	// An agent may go on with an ignored file that it made itself.
	if c.info != nil && !c.isAt(seen) && t.ignores(named, target, false) {
		return nil, "", errIgnored
	}
	// A file is replaced by a rename, which its own mode would not prevent.
	if c.info != nil && c.info.Mode()&anyoneWrites == 0 {
		return nil, "", errReadOnly
	}
	_, readAs := seen.parts()
	assumed, err := textenc.Named(cmp.Or(label, readAs))
	if err != nil {
		return nil, "", err
	}
	if errors.Is(newTextReader(assumed).start(bytes.NewReader(c.old)), errBinary) {
		return nil, "", errBinary
	}
	c.before, err = decodeDocument(c.old, assumed)
	if err != nil {
		return nil, "", fmt.Errorf("%w, so writing would damage it; %s", err, encodingAdvice)
	}
	return c, seen, nil
}

// content returns a file's bytes, or no info if there is no such file.
func (t *tree) content(name string) ([]byte, fs.FileInfo, error) {
	file, info, err := openRegular(t.root, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, min(info.Size(), maxWriteBytes)+bytes.MinRead))
	size, err := data.ReadFrom(io.LimitReader(file, maxWriteBytes+1))
	if size > maxWriteBytes {
		return nil, nil, errTooLarge
	}
	return data.Bytes(), info, err
}

func (c *change) version() version {
	if c.info == nil {
		return absent
	}
	return versionOfData(c.old, c.before.encoding)
}

func (c *change) isAt(v version) bool {
	now, _ := c.version().parts()
	then, _ := v.parts()
	return now == then
}

// isStale reports whether the file is no longer what the agent saw of it.
func (c *change) isStale(seen version) bool { return seen != "" && !c.isAt(seen) }

func (c *change) preview(t *tree) (tools.Result, error) {
	if _, err := c.after.encode(); err != nil {
		return tools.Result{}, err
	}
	from, to := display(c.path), display(c.path)
	if c.info == nil {
		from, to = "/dev/null", to+" (new file)"
	}
	if name := c.after.encoding.Name; name != textenc.UTF8 {
		to += " (" + name + ")"
	}
	// To a shell or a compiler, what follows a lone CR may still be part of a comment.
	if slices.Contains(c.after.ends, cr) {
		to += " (some lines end in a lone CR, which many programs take for no line end)"
	}
	diff, err := unifiedDiff(from, to, c.before.text, c.after.text)
	diff = cmp.Or(diff, fmt.Sprintf("--- %s\n+++ %s\n(no line changes)", from, to))
	return tools.Result{Text: strings.TrimSuffix(diff, "\n"), Seen: t.seen(c.path, c.version())}, err
}

func (c *change) save(t *tree) (tools.Result, error) {
	data, err := c.after.encode()
	if err != nil {
		return tools.Result{}, err
	}
	result := tools.Result{Text: c.summary, Seen: t.seen(c.path, versionOfData(data, c.after.encoding))}
	if c.info != nil && bytes.Equal(data, c.old) {
		result.Text = display(c.path) + " already has this text. Its encoding and line ends are always kept."
		return result, nil
	}
	return result, c.commit(t, data)
}
