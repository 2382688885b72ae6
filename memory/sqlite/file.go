package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/internal/sqlstore"
)

// applicationID marks a file as a store. It spells "AGTM".
const applicationID = 0x4147544d

const schema = `
PRAGMA application_id = %d;
PRAGMA user_version = %d;
CREATE TABLE agentteam_logs (
	id     INTEGER PRIMARY KEY,
	run    TEXT NOT NULL,
	agent  TEXT NOT NULL,
	length INTEGER NOT NULL,
	UNIQUE (run, agent)
) STRICT;
CREATE TABLE agentteam_entries (
	log      INTEGER NOT NULL REFERENCES agentteam_logs ON DELETE CASCADE,
	pos      INTEGER NOT NULL,
	kind     TEXT NOT NULL,
	checksum INTEGER NOT NULL,
	folded   BLOB NOT NULL,
	entry    BLOB NOT NULL,
	PRIMARY KEY (log, pos)
) STRICT;
` + sqlstore.KindIndex + `;` + tagSchema + `;
PRAGMA journal_mode = WAL;`

// fullCheckSize bounds the time that Open spends looking for damage.
const fullCheckSize = 32 << 20

// lockPoll is how often a process looks whether another has finished making the store.
const lockPoll = 5 * time.Millisecond

// ensure makes the store at path if the file is missing or empty, and returns the
// one name that it has whatever links lead to it.
func ensure(ctx context.Context, path string) (string, error) {
	if path == "" {
		return "", errors.New("no path was given")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if vacant, err := isVacant(path); err != nil || !vacant {
		return path, err
	}
	if err := os.MkdirAll(lockFolder(path), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(lockFolder(path), "create"))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return "", err
	}
	defer lock.Close()
	if vacant, err := isVacant(path); err != nil || !vacant {
		return path, err
	}
	return path, create(ctx, path)
}

func isVacant(path string) (bool, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return true, nil
	case err != nil:
		return false, err
	case !info.Mode().IsRegular():
		return false, errors.New("it is not a file; name a file for the store")
	}
	return info.Size() == 0, nil
}

// create builds the store aside and renames it, so that no crash leaves half of one.
func create(ctx context.Context, path string) error {
	draft := filepath.Join(lockFolder(path), "draft")
	// A write-ahead log that has outlived its file would be applied to the new one.
	for _, stale := range []string{path + "-wal", path + "-shm", draft + "-wal", draft + "-shm", draft + "-journal"} {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// SQLite gives the files that it adds the permissions of this one.
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	db := connect(draft, "mode=rw")
	_, err := db.ExecContext(ctx, fmt.Sprintf(schema, applicationID, sqlstore.Version))
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// inspect refuses a file that this release must not write to. It only reads.
func inspect(ctx context.Context, path string) error {
	db := connect(path, "mode=ro")
	defer db.Close()
	var application, version, size int
	var hasTables bool
	err := db.QueryRowContext(ctx, `
		SELECT application_id, user_version, page_count * page_size,
			(SELECT count(*) = 2 FROM sqlite_schema WHERE name IN ('agentteam_logs', 'agentteam_entries'))
		FROM pragma_application_id, pragma_user_version, pragma_page_count, pragma_page_size`,
	).Scan(&application, &version, &size, &hasTables)
	if err != nil {
		return err
	}
	if application != applicationID {
		return fmt.Errorf("%w: the file is another program's database; name a new one", memory.ErrFormat)
	}
	if err := sqlstore.CheckVersion(version); err != nil {
		return err
	}
	verdict := "ok"
	if !hasTables {
		verdict = "a table is missing"
	} else if size <= fullCheckSize {
		err = db.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict)
	}
	if err == nil && verdict != "ok" {
		err = fmt.Errorf("%w: the file is damaged: %q", memory.ErrFormat, verdict)
	}
	return err
}

// patience is how long a call waits for another process.
const patience = time.Minute

// connect returns a pool of connections to path, with options in the form of a URL's query.
func connect(path, options string) *sql.DB {
	name := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), // Windows paths begin with a drive
		RawQuery: fmt.Sprintf("_busy_timeout=%d&%s", patience.Milliseconds(), options),
	}
	return sql.OpenDB(connector{name.String(), &sqlite.Driver{}})
}

// A connector has a driver of its own, which keeps out whatever the program has
// registered for its other databases.
type connector struct {
	name   string
	driver *sqlite.Driver
}

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.driver.Open(c.name) }
func (c connector) Driver() driver.Driver                        { return c.driver }
