// Package teamfile reads a team from YAML or JSON.
//
// [Parse] checks a file and touches nothing else. [File.Needs] lists what the file asks
// for beyond reading one folder, and [File.Build] refuses all of that unless the caller
// trusts the file. The format's JSON Schema is schema.json, beside this source.
package teamfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/internal/plain"
)

// The limits on a file. Values, text and depth are counted with every alias written out.
const (
	MaxBytes   = 1 << 20
	MaxMembers = 1000 // nested teams included

	maxValues    = 100_000
	maxTextBytes = 4 << 20
	maxDepth     = 40
	maxErrors    = 10
)

// A File is a team file that has been checked. It is safe for concurrent use.
type File struct {
	name  string
	doc   document
	needs []Permission
}

// An Error is a fault in a file.
type Error struct {
	File string
	Line int // from 1; zero if no one line is at fault
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return plain.Line(fmt.Sprintf("%s: %v", e.File, e.Err))
	}
	return plain.Line(fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err))
}

func (e *Error) Unwrap() error { return e.Err }

// Parse reads and checks a file. The name is for messages. The error joins an
// [*Error] for each of the first ten faults.
func Parse(name string, data []byte) (*File, error) {
	f, faults := &File{name: name}, &faults{file: name}
	if root := readYAML(data, faults); root != nil {
		decodeDocument(root, &f.doc, faults)
	}
	if faults.none() {
		f.needs = check(&f.doc, faults)
	}
	if faults.none() {
		f.rehearse(faults)
	}
	if !faults.none() {
		return nil, errors.Join(faults.list...)
	}
	return f, nil
}

// Needs returns what the file asks for beyond reading the folder, in the file's order.
func (f *File) Needs() []Permission { return slices.Clone(f.needs) }

// faults collects a file's errors.
type faults struct {
	file string
	list []error
}

func (f *faults) none() bool { return len(f.list) == 0 }

func (f *faults) full() bool { return len(f.list) >= maxErrors }

func (f *faults) add(line int, err error) {
	if err == nil || f.full() {
		return
	}
	fault := &Error{f.file, line, err}
	// An alias repeats its anchor's fault.
	if !slices.ContainsFunc(f.list, func(old error) bool { return old.Error() == fault.Error() }) {
		f.list = append(f.list, fault)
	}
}

func (f *faults) addf(line int, format string, args ...any) { f.add(line, fmt.Errorf(format, args...)) }
