package builtin

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/git-pkgs/gitignore"

	"github.com/agentteam/agentteam/internal/textenc"
)

const (
	ignoreName     = ".gitignore"
	excludeName    = ".git/info/exclude"
	maxIgnoreBytes = 1 << 20 // how much of an ignore file is read
)

// rules are the ignore files in force in one folder. The zero value ignores nothing.
type rules struct {
	prefix  string // the path of the tools' folder from the top of its repository
	files   []ignoreFile
	matcher *gitignore.Matcher
}

type ignoreFile struct {
	dir      string // from the top of the repository
	patterns []byte
}

func (r rules) ignore(name string, isDir bool) bool {
	return r.matcher != nil && name != "." && r.matcher.MatchPath(path.Join(r.prefix, name), isDir)
}

// with adds a file's patterns for dir.
func (r rules) with(dir string, patterns []byte) rules {
	if len(patterns) == 0 {
		return r
	}
	if dir == "." {
		dir = ""
	}
	r.files, r.matcher = append(slices.Clip(r.files), ignoreFile{dir, patterns}), gitignore.New("")
	for _, f := range r.files {
		r.matcher.AddPatterns(f.patterns, f.dir)
	}
	return r
}

// ignores reports whether git ignores a path, as it is named or with its links followed.
func (t *tree) ignores(named, target string, isDir bool) bool {
	return t.rulesAbove(target).ignore(target, isDir) || named != target && t.rulesAbove(named).ignore(named, isDir)
}

// rulesAbove returns the rules that decide on name.
func (t *tree) rulesAbove(name string) rules {
	if name == "." {
		return t.outerRules()
	}
	dir := path.Dir(name)
	return t.rulesIn(dir, t.rulesAbove(dir))
}

// rulesIn returns the rules that decide on what dir holds.
func (t *tree) rulesIn(dir string, above rules) rules {
	return above.with(path.Join(above.prefix, dir), readPatterns(t.real, path.Join(dir, ignoreName)))
}

// outerRules returns the rules from above the folder, up to the top of its repository or
// else of the file system. If they ignore the folder itself, which its user has chosen
// all the same, none of them apply.
func (f folder) outerRules() rules {
	top, r := f.real, rules{}
	var above []string
	for !isRepository(top) && filepath.Dir(top) != top {
		r.prefix = path.Join(filepath.Base(top), r.prefix)
		top = filepath.Dir(top)
		above = append(above, top)
	}
	r = r.with(".", readPatterns(top, excludeName))
	for _, dir := range slices.Backward(above) {
		fromTop, _ := filepath.Rel(top, dir) // both are absolute
		r = r.with(filepath.ToSlash(fromTop), readPatterns(dir, ignoreName))
	}
	if r.matcher != nil && r.prefix != "" && r.matcher.MatchPath(r.prefix, true) {
		return rules{}
	}
	return r
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// readPatterns reads an ignore file below dir. As in git, one that cannot be read has none.
func readPatterns(dir, name string) (patterns []byte) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	file, _, err := openRegular(root, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	if reader := newTextReader(textenc.Default); reader.start(file) == nil {
		_ = reader.eachBlock(context.Background(), func(lines []byte) bool {
			patterns = append(patterns, lines...)
			return len(patterns) < maxIgnoreBytes
		})
	}
	return patterns
}
