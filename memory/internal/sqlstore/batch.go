// Package sqlstore is what the SQLite and PostgreSQL stores have in common: the
// form of their rows, and the queries that read them.
//
// Both keep four tables. agentteam_logs has a row for each log, with its length;
// agentteam_entries has a row for each entry, as [Batch] describes; agentteam_index
// has one for each block of a search index; and agentteam_tags has one for each way
// to find a run. The column "folded" of agentteam_entries is left empty and never read;
// tables of this [Version] must have it.
package sqlstore

import (
	"fmt"
	"hash/crc32"
	"strconv"

	"github.com/agentteam/agentteam/memory"
)

// Version is the layout of the tables. The entries in them have a version of their own.
const Version = 1

// CheckVersion refuses tables of a layout that this release does not know.
func CheckVersion(version int) error {
	if version != Version {
		return fmt.Errorf("%w: the store has version %d, and this release reads version %d; use a release that matches it",
			memory.ErrFormat, version, Version)
	}
	return nil
}

// A Batch is one append, column by column.
type Batch struct {
	log   memory.LogID
	First int // the position of its first entry

	Kinds   []string
	Sums    []int64 // checksums of Entries: a database may not notice a changed byte
	Entries [][]byte

	Info *memory.RunInfo // if it starts a run, which is then to be given its [Tags]
}

// NewBatch encodes entries, of which there must be at least one.
func NewBatch(log memory.LogID, entries []memory.Entry) (*Batch, error) {
	b := &Batch{log: log, First: entries[0].Pos, Info: memory.InfoIn(log, &entries[0])}
	for i := range entries {
		e := &entries[i]
		if e.Pos != b.First+i {
			return nil, conflict(e.Pos)
		}
		data, err := memory.Encode(*e)
		if err != nil {
			return nil, fmt.Errorf("encoding entry %d: %w", e.Pos, err)
		}
		b.Kinds = append(b.Kinds, escape(string(e.Kind)))
		b.Sums = append(b.Sums, checksum(data))
		b.Entries = append(b.Entries, data)
	}
	return b, nil
}

// The statements that [Batch.Claim] returns.
const (
	StartLog  = `INSERT INTO agentteam_logs (run, agent, length) VALUES ($1, $2, CAST($3 AS BIGINT) + $4) ON CONFLICT DO NOTHING RETURNING id`
	ExtendLog = `UPDATE agentteam_logs SET length = length + $4 WHERE run = $1 AND agent = $2 AND length = $3 RETURNING id`
)

// Claim returns the statement that makes room for the batch, and its four
// arguments. It yields the log's id; no row means [Batch.Conflict].
func (b *Batch) Claim() (statement string, args []any) {
	statement = ExtendLog
	if b.First == 0 {
		statement = StartLog
	}
	return statement, []any{escape(b.log.Run), escape(b.log.Agent), b.First, len(b.Entries)}
}

// Conflict returns the error for a batch that does not continue its log.
func (b *Batch) Conflict() error { return conflict(b.First) }

func conflict(pos int) error {
	return fmt.Errorf("%w: position %d is not next", memory.ErrConflict, pos)
}

func checksum(data []byte) int64 { return int64(crc32.ChecksumIEEE(data)) }

// escape makes any name fit for a text column, which takes neither NUL nor
// invalid UTF-8. To ASCII, since what else is quoted depends on the Go release.
func escape(name string) string {
	quoted := strconv.QuoteToASCII(name)
	return quoted[1 : len(quoted)-1]
}

func unescape(stored string) (string, error) {
	name, err := strconv.Unquote(`"` + stored + `"`)
	if err != nil {
		return "", fmt.Errorf("%w: the name %q is damaged", memory.ErrFormat, stored)
	}
	return name, nil
}
