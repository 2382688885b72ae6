// Package sqlstore is what the SQLite and PostgreSQL stores have in common: the
// form of their rows, and the queries that read them.
//
// Both keep four tables. agentteam_logs has a row for each log; agentteam_entries has
// a row for each entry, as [Batch] describes; agentteam_index has one for each block
// of a search index; and agentteam_tags has one for each way to find a run.
//
// Tables of this [Version] must have two columns that are of little use. "folded" of
// agentteam_entries is left empty. "length" of agentteam_logs is kept up to date only
// in PostgreSQL, where that makes the writers of one log take turns.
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
	Run, Agent string // as they are stored
	First      int    // the position of its first entry

	Kinds   []string
	Sums    []int64 // checksums of Entries: a database may not notice a changed byte
	Entries [][]byte

	Info *memory.RunInfo // if it starts a run, which is then to be given its [Tags]
}

// NewBatch encodes entries, of which there must be at least one.
func NewBatch(log memory.LogID, entries []memory.Entry) (*Batch, error) {
	b := &Batch{Run: escape(log.Run), Agent: escape(log.Agent), First: entries[0].Pos, Info: memory.InfoIn(log, &entries[0])}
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

// StartLog adds a log, given its run, its agent and the length of its first batch.
// It yields the log's id; no row means [Batch.Conflict].
const StartLog = `INSERT INTO agentteam_logs (run, agent, length) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING id`

// KindIndex creates the index by which a log's entries of a kind are found. It leaves
// out the kinds that most entries have, which spares most appends a page. An older store
// has them in its index too, and the same queries serve.
const KindIndex = `CREATE INDEX agentteam_entries_by_kind ON agentteam_entries (log, kind, pos) WHERE ` + indexedKinds

// indexedKinds must be in a query, in these words, for it to use [KindIndex].
const indexedKinds = `kind <> 'message' AND kind <> 'tool_start'`

func isIndexed(kind memory.Kind) bool {
	return kind != memory.KindMessage && kind != memory.KindToolStart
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
