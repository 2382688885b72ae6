package sqlite

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/agentteam/agentteam/memory"
)

// locks claims runs with a locked file each, which the operating system releases
// when the process dies.
type locks struct {
	folder string

	mu   sync.Mutex
	held map[*flock.Flock]bool // nil once closed
}

func lockFolder(path string) string { return path + "-locks" }

func newLocks(path string) *locks {
	return &locks{folder: lockFolder(path), held: map[*flock.Flock]bool{}}
}

func (l *locks) lock(run string) (unlock func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == nil {
		return nil, errClosed
	}
	if err := os.MkdirAll(l.folder, 0o700); err != nil {
		return nil, fmt.Errorf("locking run %q: %w", run, err)
	}
	file := flock.New(filepath.Join(l.folder, fmt.Sprintf("%x", sha256.Sum256([]byte(run)))))
	if err := claim(file); err != nil {
		return nil, fmt.Errorf("run %q: %w", run, err)
	}
	l.held[file] = true
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.release(file)
	}, nil
}

// claim locks file. A holder removes the file as it leaves, so the one that was
// opened may no longer be the one at its path; then claim starts again.
func claim(file *flock.Flock) error {
	for {
		locked, err := file.TryLock()
		if err != nil {
			return err
		}
		if !locked {
			return memory.ErrBusy
		}
		opened, err := file.Stat()
		if err != nil {
			return errors.Join(err, file.Unlock())
		}
		current, err := os.Stat(file.Path())
		if err == nil && os.SameFile(opened, current) {
			return nil
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		if err := errors.Join(err, file.Unlock()); err != nil {
			return err
		}
	}
}

func (l *locks) release(file *flock.Flock) {
	if l.held[file] {
		delete(l.held, file)
		_ = os.Remove(file.Path()) // Windows keeps an open file, which does no harm
		_ = file.Unlock()
	}
}

func (l *locks) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for file := range l.held {
		l.release(file)
	}
	l.held = nil
}
