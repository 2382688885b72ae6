package builtin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxGlobGroups bounds the alternatives in a glob, whose cost multiplies.
const maxGlobGroups = 4

// A visitor is given a text file, open until it returns.
type visitor func(name string, file *textFile) error

// eachText visits, in order of name, the text files at or below a model's path
// that the readers may see and that match the glob. Below that path it does not
// follow links: what they may lead to is there under its own name.
func (t *tree) eachText(ctx context.Context, given, glob string, visit visitor) error {
	if !doublestar.ValidatePattern(glob) || strings.Count(glob, "{") > maxGlobGroups {
		return fmt.Errorf("%.200q is not a valid glob with at most %d {} groups; write one such as *.go or src/**/*.{js,ts}", glob, maxGlobGroups)
	}
	start, err := t.find(given)
	if err == nil && start.isDir {
		return t.walk(ctx, start, func(name string) bool { return matches(glob, start.path, name) }, visit)
	}
	if err == nil {
		err = t.visitText(start.path, visit)
	}
	if err != nil {
		return pathError(given, err)
	}
	return nil
}

// matches applies a glob without a slash to the file's name, and any other to
// its path from the folder or from start.
func matches(glob, start, name string) bool {
	if !strings.Contains(glob, "/") {
		return glob == "" || doublestar.MatchUnvalidated(glob, path.Base(name))
	}
	glob = strings.TrimPrefix(glob, "./")
	return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob, strings.TrimPrefix(name, start+"/"))
}

func (t *tree) walk(ctx context.Context, dir entry, wanted func(string) bool, visit visitor) error {
	children, err := fs.ReadDir(t.root.FS(), dir.path)
	if err != nil {
		t.unread++
	}
	rules := t.rulesIn(dir.path, dir.rules)
	for _, child := range children {
		name := path.Join(dir.path, child.Name())
		candidate := child.IsDir() || child.Type().IsRegular() && wanted(name)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case !candidate || isSecret(name) || rules.ignore(name, child.IsDir()):
			continue
		case child.IsDir():
			if err := t.walk(ctx, entry{name, true, rules}, wanted, visit); err != nil {
				return err
			}
		default:
			if err := t.visitText(name, visit); err != nil && !errors.Is(err, errBinary) {
				t.unread++
			}
		}
	}
	return ctx.Err()
}

func (t *tree) visitText(name string, visit visitor) error {
	file, err := t.openText(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return visit(name, file)
}
