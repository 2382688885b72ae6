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

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agentteam/agentteam/internal/textenc"
)

const (
	maxGlobGroups = 4  // bounds the alternatives in a glob, whose cost multiplies
	maxSurveyors  = 8  // more would only wait for the disk
	batchFiles    = 32 // that a surveyor takes at a time
	batchesAhead  = 16 // of the surveyors, that the walk may get; each holds its folder open
)

// A survey looks at the text files at or below a model's path that the readers may see and
// that match a glob. Below that path it does not follow links: what they may lead to is
// there under its own name.
type survey struct {
	tree        *tree
	path, glob  string
	encoding    textenc.Encoding // of files with no byte-order mark
	newSurveyor func() surveyor  // called for each goroutine

	start   string // the path, resolved
	files   []*textFile
	batches chan batch
	skipped skipped
}

// A batch is some files with their folder, which is open so that no path is resolved twice.
type batch struct {
	dir   *os.Root
	err   error // why there is no dir
	files []*textFile
}

func newBatch(parent *os.Root, dir string, files []*textFile) batch {
	root, err := parent.OpenRoot(dir + asFolder)
	return batch{root, err, files}
}

// A surveyor looks into a file, which reader has begun to read.
type surveyor func(file *textFile, reader *textReader) error

// A textFile is what a survey found out about a file.
type textFile struct {
	path    string
	size    int64
	matches int
	garbled bool
	err     error
}

// run returns the text files, in order of name.
func (s *survey) run(ctx context.Context) ([]*textFile, error) {
	if !doublestar.ValidatePattern(s.glob) || strings.Count(s.glob, "{") > maxGlobGroups {
		return nil, fmt.Errorf("%.200q is not a valid glob with at most %d {} groups; write one such as *.go or src/**/*.{js,ts}", s.glob, maxGlobGroups)
	}
	start, err := s.tree.find(s.path)
	if err == nil && !start.isDir {
		return s.runOnFile(start.path)
	}
	if err != nil {
		return nil, pathError(s.path, err)
	}

	s.start, s.skipped, s.batches = start.path, skipped{}, make(chan batch, batchesAhead)
	var surveyors sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxSurveyors) {
		surveyors.Go(func() {
			look, reader := s.newSurveyor(), newTextReader(s.encoding)
			for b := range s.batches {
				b.examine(look, reader)
			}
		})
	}
	s.walk(ctx, s.tree.root, start.path, start)
	close(s.batches)
	surveyors.Wait()
	return s.texts(), ctx.Err()
}

func (s *survey) runOnFile(name string) ([]*textFile, error) {
	file := &textFile{path: name}
	_, file.err = regular(s.tree.root.Stat(name))
	if file.err == nil {
		newBatch(s.tree.root, path.Dir(name), []*textFile{file}).examine(s.newSurveyor(), newTextReader(s.encoding))
	}
	if file.err != nil {
		return nil, pathError(s.path, file.err)
	}
	return []*textFile{file}, nil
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

// walk hands the surveyors what dir holds. Within is its path from parent.
func (s *survey) walk(ctx context.Context, parent *os.Root, within string, dir entry) {
	root, err := parent.OpenRoot(within + asFolder)
	if err != nil {
		s.skipped.add(unreadable, dir.path+"/")
		return
	}
	defer root.Close()
	children, err := readDir(root, ".")
	if err != nil {
		s.skipped.add(unreadable, dir.path+"/")
	}
	rules := dir.rules
	if slices.ContainsFunc(children, func(child fs.DirEntry) bool { return child.Name() == ignoreName }) {
		rules = s.tree.rulesIn(dir.path, rules)
	}
	var found []*textFile
	for _, child := range children {
		name := path.Join(dir.path, child.Name())
		shown := name
		if child.IsDir() {
			shown += "/"
		}
		switch {
		case ctx.Err() != nil:
			return
		case child.Name() == ".git", !child.IsDir() && !matches(s.glob, s.start, name):
		case isSecret(name, child.IsDir()):
			s.skipped.add(secret, shown)
		case rules.ignore(name, child.IsDir()):
			s.skipped.add(ignored, shown)
		case child.IsDir():
			s.walk(ctx, root, child.Name(), entry{name, true, rules})
		case child.Type().IsRegular():
			file := &textFile{path: name}
			s.files, found = append(s.files, file), append(found, file)
		default:
			s.skipped.add(irregular, shown)
		}
	}
	for files := range slices.Chunk(found, batchFiles) {
		s.batches <- newBatch(root, ".", files)
	}
}

// texts returns the files that turned out to be text, and counts the others as skipped.
func (s *survey) texts() (texts []*textFile) {
	for _, file := range s.files {
		switch {
		case file.err == nil:
			texts = append(texts, file)
		case errors.Is(file.err, errBinary):
			s.skipped.add(binary, file.path)
		case errors.Is(file.err, errLongLine):
			s.skipped.add(overlong, file.path)
		default:
			s.skipped.add(unreadable, file.path)
		}
	}
	return texts
}

func (b batch) examine(look surveyor, reader *textReader) {
	if b.err != nil {
		for _, file := range b.files {
			file.err = b.err
		}
		return
	}
	defer b.dir.Close()
	for _, file := range b.files {
		file.err = file.examine(b.dir, look, reader)
	}
}

func (f *textFile) examine(dir *os.Root, look surveyor, reader *textReader) error {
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
