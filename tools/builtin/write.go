package builtin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/agentteam/agentteam/tools"
)

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content" jsonschema:"the whole file"`
}

func (f folder) writeTool() tools.Tool {
	tool := fileTool(f, writeName, "Create or replace a text file, and the folders above it.", write)
	tool.Changes, tool.NeedsApproval = true, true
	return tool
}

func write(_ context.Context, t *tree, args writeArgs) (string, error) {
	_, target, err := t.locate(args.Path)
	if err == nil {
		err = t.replace(target, args.Content)
	}
	if err != nil {
		return "", pathError(args.Path, err)
	}
	return fmt.Sprintf("Wrote %d bytes to %s.", len(args.Content), display(target)), nil
}

// replace leaves name with its old content or its new, never a part. An existing
// file keeps its permissions.
func (t *tree) replace(name, content string) error {
	old, err := regular(t.root.Stat(name))
	if errors.Is(err, fs.ErrNotExist) {
		err = t.root.MkdirAll(path.Dir(name), 0o777)
	}
	if err != nil {
		return err
	}

	temporary := path.Join(path.Dir(name), "."+rand.Text()+".tmp")
	file, err := t.root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		err = file.Chmod(old.Mode().Perm())
	}
	if err == nil {
		_, err = file.WriteString(content)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = t.root.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(err, t.root.Remove(temporary))
	}
	return nil
}
