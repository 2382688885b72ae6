package builtin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agentteam/agentteam/internal/textenc"
)

const (
	maxGlobGroups = 4  // bounds the alternatives in a glob, whose cost multiplies
	maxSurveyors  = 8  // more would only wait for the disk
	surveyBatch   = 32 // files that a surveyor takes at a time
)

// A selection is the files that one call of list_files or grep covers.
type selection struct {
	tree    *tree
	files   []*textFile // in order of name
	named   string      // the model's path, if that is a file
	skipped skipped
}

// A textFile is what a survey found out about a file.
type textFile struct {
	path    string
	size    int64
	matches int
	garbled bool
	err     error
}

// choose selects the files at or below a model's path that the readers may see and
// that match the glob. Below that path it does not follow links: what they may lead
// to is there under its own name.
func (t *tree) choose(ctx context.Context, given, glob string) (*selection, error) {
	if !doublestar.ValidatePattern(glob) || strings.Count(glob, "{") > maxGlobGroups {
		return nil, fmt.Errorf("%.200q is not a valid glob with at most %d {} groups; write one such as *.go or src/**/*.{js,ts}", glob, maxGlobGroups)
	}
	start, err := t.find(given)
	if err != nil {
		return nil, pathError(given, err)
	}
	s := &selection{tree: t, skipped: skipped{}}
	if start.isDir {
		s.walk(ctx, t.root, start.path, start, func(name string) bool { return matches(glob, start.path, name) })
		return s, ctx.Err()
	}
	if _, err := regular(t.root.Stat(start.path)); err != nil {
		return nil, pathError(given, err)
	}
	s.named, s.files = given, []*textFile{{path: start.path}}
	return s, nil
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

// walk selects what dir holds. Its name within parent saves resolving its whole path.
func (s *selection) walk(ctx context.Context, parent *os.Root, within string, dir entry, wanted func(string) bool) {
	root, err := openFolder(parent, within)
	if err != nil {
		s.skipped.add(unreadable, dir.path+"/")
		return
	}
	defer root.Close()
	children, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		s.skipped.add(unreadable, dir.path+"/")
	}
	rules := dir.rules
	if slices.ContainsFunc(children, func(child fs.DirEntry) bool { return child.Name() == ignoreName }) {
		rules = s.tree.rulesIn(dir.path, rules)
	}
	for _, child := range children {
		name := path.Join(dir.path, child.Name())
		shown := name
		if child.IsDir() {
			shown += "/"
		}
		switch {
		case ctx.Err() != nil:
			return
		case child.Name() == ".git", !child.IsDir() && !wanted(name):
		case isSecret(name):
			s.skipped.add(secret, shown)
		case rules.ignore(name, child.IsDir()):
			s.skipped.add(ignored, shown)
		case child.IsDir():
			s.walk(ctx, root, child.Name(), entry{name, true, rules}, wanted)
		case child.Type().IsRegular():
			s.files = append(s.files, &textFile{path: name})
		default:
			s.skipped.add(irregular, shown)
		}
	}
}

// A surveyor looks into a file, which reader has begun to read.
type surveyor func(file *textFile, reader *textReader) error

// survey opens the files side by side, with a surveyor for each goroutine, and returns those that are text.
func (s *selection) survey(ctx context.Context, assumed textenc.Encoding, newSurveyor func() surveyor) ([]*textFile, error) {
	batches := s.batches()
	var taken atomic.Int64
	var group sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxSurveyors, len(batches)) {
		group.Go(func() {
			look, reader := newSurveyor(), newTextReader(assumed)
			for n := taken.Add(1); n <= int64(len(batches)) && ctx.Err() == nil; n = taken.Add(1) {
				s.surveyBatch(batches[n-1], look, reader)
			}
		})
	}
	group.Wait()

	var texts []*textFile
	for _, file := range s.files {
		switch {
		case file.err == nil:
			texts = append(texts, file)
		case s.named != "":
			return nil, pathError(s.named, file.err)
		case errors.Is(file.err, errBinary):
			s.skipped.add(binary, file.path)
		case errors.Is(file.err, errLongLine):
			s.skipped.add(overlong, file.path)
		default:
			s.skipped.add(unreadable, file.path)
		}
	}
	return texts, ctx.Err()
}

// batches splits the files into short runs that share a folder.
func (s *selection) batches() (batches [][]*textFile) {
	for rest := s.files; len(rest) > 0; {
		dir, n := path.Dir(rest[0].path), 1
		for n < min(len(rest), surveyBatch) && path.Dir(rest[n].path) == dir {
			n++
		}
		batches, rest = append(batches, rest[:n]), rest[n:]
	}
	return batches
}

func (s *selection) surveyBatch(files []*textFile, look surveyor, reader *textReader) {
	dir, err := openFolder(s.tree.root, path.Dir(files[0].path))
	if err != nil {
		for _, file := range files {
			file.err = err
		}
		return
	}
	defer dir.Close()
	for _, file := range files {
		file.err = file.survey(dir, look, reader)
	}
}

func (f *textFile) survey(dir *os.Root, look surveyor, reader *textReader) error {
	file, info, err := openListed(dir, path.Base(f.path))
	if err != nil {
		return err
	}
	defer file.Close()
	f.size = info.Size()
	if err := reader.start(file); err != nil {
		return err
	}
	return look(f, reader)
}

// openFolder opens a folder. Without the dot, a FIFO of that name would be opened, and block.
func openFolder(parent *os.Root, name string) (*os.Root, error) { return parent.OpenRoot(name + "/.") }
