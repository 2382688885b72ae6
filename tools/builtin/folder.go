package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/agentteam/agentteam/tools"
)

var (
	errOutside = errors.New("it is outside the folder; give a path relative to the folder")
	errSecret  = errors.New("it may hold secrets, so the file tools do not touch it")
	errIgnored = errors.New("git ignores it, so the file tools do not touch it")
	errSpecial = errors.New("it is not a regular file")
	errFolder  = errors.New("it is a folder, not a file")
	errBinary  = errors.New("it is a binary file; if it is UTF-16 text with no byte-order mark, give utf-16le or utf-16be as the encoding")
)

const (
	maxPathBytes = 4096

	// asFolder ends a path that must not open a FIFO, which would block.
	asFolder = "/."
)

// A folder is where the tools work.
type folder struct {
	given string // absolute
	real  string // absolute, with its links followed
}

func newFolder(dir string) (folder, error) {
	if dir == "" {
		return folder{}, errors.New(`the tools need a folder; use "." for the current one`)
	}
	given, err := filepath.Abs(dir)
	if err != nil {
		return folder{}, fmt.Errorf("the tools' folder: %w", err)
	}
	resolved, err := filepath.EvalSymlinks(given)
	if err != nil {
		return folder{}, fmt.Errorf("the tools' folder: %w", err)
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return folder{}, fmt.Errorf("the tools' folder: %s is not a folder", dir)
	}
	return folder{given, resolved}, nil
}

// A tree is a folder opened for one call, so that a tool holds nothing to close.
// Its methods take clean slash paths relative to the folder.
type tree struct {
	folder
	root *os.Root
}

func fileTool[In any](f folder, name, description string, fn func(context.Context, *tree, In) (tools.Result, error)) tools.Tool {
	tool := tools.New(name, description, func(ctx context.Context, in In) (tools.Result, error) {
		root, err := os.OpenRoot(f.real)
		if err != nil {
			return tools.Result{}, err
		}
		defer root.Close()
		return fn(ctx, &tree{f, root}, in)
	})
	run := tool.Run
	tool.Run = func(ctx context.Context, call tools.Call) (tools.Result, error) {
		result, err := run(ctx, call)
		if missing, ok := errors.AsType[missingError](err); ok {
			result.Seen = missing.seen
		}
		return result, err
	}
	tool.Shape = tools.StartEnd // keeps the last line, which says how to go on
	tool.Idempotent = true
	return tool
}

// locate turns a model's path into a clean relative one, as it is named and as
// it is with its links followed. Neither may be secret. The file need not exist.
func (t *tree) locate(given string) (named, target string, err error) {
	local := filepath.Clean(unquote(given))
	for _, base := range []string{t.given, t.real} {
		if rel, err := filepath.Rel(base, local); err == nil && filepath.IsLocal(rel) {
			local = rel
		}
	}
	switch {
	case len(local) > maxPathBytes:
		return "", "", fmt.Errorf("a path may have %d bytes", maxPathBytes)
	case !filepath.IsLocal(local):
		return "", "", errOutside
	}
	named = t.respell(filepath.ToSlash(local))
	if t.inSecret(named) {
		return "", "", errSecret
	}
	target, err = t.follow(named)
	if err == nil && t.inSecret(target) {
		err = errSecret
	}
	return named, target, err
}

// follow resolves the links in as much of name as exists.
func (t *tree) follow(name string) (string, error) {
	// The root goes first: it refuses a link that leads out, without looking where.
	_, err := t.root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) && name != "." {
		parent, err := t.follow(path.Dir(name))
		return path.Join(parent, path.Base(name)), err
	}
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(filepath.Join(t.real, name))
	if err != nil {
		return "", err
	}
	rel, err := filepath.Rel(t.real, resolved)
	return filepath.ToSlash(rel), err
}

// readDir returns what a folder holds, in order of name. Listing through the root costs
// a system call for each child, so the folder is opened by its path and checked against the root's.
func readDir(root *os.Root, name string) ([]fs.DirEntry, error) {
	confined, err := root.Stat(name)
	if err != nil {
		return nil, err
	}
	dir, err := os.Open(filepath.Join(root.Name(), name) + asFolder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if opened, err := dir.Stat(); err != nil || !os.SameFile(opened, confined) {
		return nil, cmp.Or(err, errOutside)
	}
	children, err := dir.ReadDir(-1)
	slices.SortFunc(children, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	return children, err
}

// An entry is a file or folder that the readers may see.
type entry struct {
	path  string
	isDir bool
	rules rules // those of the folders above it
}

// find returns the entry at a model's path, or why the readers may not see it.
func (t *tree) find(given string) (entry, error) {
	named, target, err := t.locate(given)
	if err != nil {
		return entry{}, err
	}
	info, err := t.root.Stat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return entry{}, t.notFound(target)
	case err != nil:
		return entry{}, err
	case t.ignores(named, target, info.IsDir()):
		return entry{}, errIgnored
	}
	return entry{target, info.IsDir(), t.rulesAbove(target)}, nil
}

// A missingError tells the model that a file is not there, which the agent has then seen.
type missingError struct {
	error
	seen map[string]string
}

func (e missingError) Unwrap() error { return e.error }

// pathError names the path as the model gave it, and not the folder's place on this machine.
func pathError(given string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("%.200q: %w", given, err)
}
