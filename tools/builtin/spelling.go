package builtin

import (
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/agentteam/agentteam/internal/suggest"
)

// typed returns a name as a model is likely to write it. Names that look alike come out the same.
func typed(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r):
			return ' '
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		case r == '‘', r == '’':
			return '\''
		case r == '“', r == '”':
			return '"'
		}
		return r
	}, norm.NFC.String(name))
}

// unquote undoes what display does to a path.
func unquote(given string) string {
	if name, err := strconv.Unquote(given); err == nil && display(name) == given {
		return name
	}
	return given
}

// respell returns name as it is stored, where a part of it does not exist and just one looks the same.
func (t *tree) respell(name string) string {
	if t.exists(name) {
		return name
	}
	dir, base := t.respell(path.Dir(name)), path.Base(name)
	children, _ := readDir(t.root, dir) // without them, the name stays as it is
	var alike []string
	for _, child := range children {
		if typed(child.Name()) == typed(base) {
			alike = append(alike, child.Name())
		}
	}
	if len(alike) == 1 {
		base = alike[0]
	}
	return path.Join(dir, base)
}

func (t *tree) exists(name string) bool {
	_, err := t.root.Lstat(name)
	return err == nil || name == "."
}

// notFound is the error for a missing path. It suggests a visible neighbour of the first part that is missing.
func (t *tree) notFound(name string) error {
	missing := name
	for !t.exists(path.Dir(missing)) {
		missing = path.Dir(missing)
	}
	dir, rules := path.Dir(missing), t.rulesAbove(missing)
	children, _ := readDir(t.root, dir) // without them, nothing is suggested
	var visible []string
	for _, child := range children {
		if sibling := path.Join(dir, child.Name()); !isSecret(sibling, child.IsDir()) && !rules.ignore(sibling, child.IsDir()) && sibling != missing {
			visible = append(visible, child.Name())
		}
	}
	err := fs.ErrNotExist
	if near, ok := suggest.Nearest(path.Base(missing), visible); ok {
		err = fmt.Errorf("%w; did you mean %q?", err, path.Join(dir, near)+strings.TrimPrefix(name, missing))
	}
	return missingError{err, t.seen(name, absent)}
}
