package builtin

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"path"
	"sync"
)

// renaming makes the last check of a file and its replacement one step, for all the
// writers in this process, whatever their folders.
var renaming sync.Mutex

// commit leaves the file with its old content or its new, never a part.
func (c *change) commit(t *tree, data []byte) error {
	if err := t.root.MkdirAll(path.Dir(c.path), 0o777); err != nil {
		return err
	}
	temporary := path.Join(path.Dir(c.path), "."+rand.Text()+".tmp")
	file, err := t.root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if c.info != nil {
		keepOwner(file, c.info)
		err = file.Chmod(c.info.Mode().Perm())
	}
	if err == nil {
		_, err = file.Write(data)
	}
	if err == nil && c.info != nil && c.info.Mode() != c.info.Mode().Perm() {
		err = file.Chmod(c.info.Mode()) // a write clears the set-id bits
	}
	err = errors.Join(err, file.Sync(), file.Close())
	if err == nil {
		err = c.rename(t, temporary)
	}
	if err != nil {
		return errors.Join(err, t.root.Remove(temporary))
	}
	return nil
}

// rename puts temporary in the file's place, unless another writer has come between.
func (c *change) rename(t *tree, temporary string) error {
	renaming.Lock()
	defer renaming.Unlock()
	now, info, err := t.content(c.path)
	if err != nil {
		return err
	}
	if (info == nil) != (c.info == nil) || !bytes.Equal(now, c.old) {
		return errChanged
	}
	return t.root.Rename(temporary, c.path)
}
