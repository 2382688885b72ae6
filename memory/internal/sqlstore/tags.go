package sqlstore

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/agentteam/agentteam/memory"
)

// A tag stands for a query of at most one label that finds a run. It is a hash,
// since a label may be longer than a database indexes.
const tagBytes = 16

// InsertTag gives a run, by the id of its [memory.RunLog], a tag.
const InsertTag = `INSERT INTO agentteam_tags (tag, log) VALUES ($1, $2) ON CONFLICT DO NOTHING`

func tagOf(parts ...string) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%+q", parts))
	return sum[:tagBytes]
}

// Tags returns the tags of a run, or none for nil.
func Tags(info *memory.RunInfo) [][]byte {
	if info == nil {
		return nil
	}
	tags := [][]byte{tagOf(info.Scope)}
	for key, value := range info.Labels {
		tags = append(tags, tagOf(key, value), tagOf(info.Scope, key, value))
	}
	return tags
}

// tagsFor returns the tags that a run must have for q to match it.
func tagsFor(q memory.RunQuery) (tags [][]byte) {
	for key, value := range q.Labels {
		if q.AllScopes {
			tags = append(tags, tagOf(key, value))
		} else {
			tags = append(tags, tagOf(q.Scope, key, value))
		}
	}
	if tags == nil && !q.AllScopes {
		tags = append(tags, tagOf(q.Scope))
	}
	return tags
}

// NeedsTags reports whether [Tables.FindRuns] reads agentteam_tags for q.
func NeedsTags(q memory.RunQuery) bool { return tagsFor(q) != nil }

var runLogName = memory.RunLog("").Agent

// FindRuns is [memory.RunStore.FindRuns].
func (t Tables) FindRuns(ctx context.Context, q memory.RunQuery, before int64) ([]memory.FoundRun, error) {
	var args arguments
	query, err := t.runsQuery(ctx, tagsFor(q), &args)
	if err != nil {
		return nil, err
	}
	query += ` AND id < ` + args.bind(before) + ` ORDER BY id DESC` + args.limit(q.Limit)
	return all(ctx, t.DB, query, args, scanRun)
}

func scanRun(rows *sql.Rows) (run memory.FoundRun, err error) {
	var stored string
	if err := rows.Scan(&run.Serial, &stored); err != nil {
		return run, err
	}
	run.ID, err = unescape(stored)
	return run, err
}

// runsQuery selects the id and run of the run logs that have all of some tags.
func (t Tables) runsQuery(ctx context.Context, tags [][]byte, args *arguments) (string, error) {
	if len(tags) == 0 {
		return `SELECT id, run FROM agentteam_logs WHERE agent = ` + args.bind(runLogName), nil
	}
	rarest, err := t.rarest(ctx, tags)
	if err != nil {
		return "", err
	}
	where := []string{`tag = ` + args.bind(tags[rarest])}
	for i, tag := range tags {
		if i != rarest {
			where = append(where, `EXISTS (SELECT 1 FROM agentteam_tags WHERE log = tagged.id AND tag = `+args.bind(tag)+`)`)
		}
	}
	return `SELECT id, (SELECT run FROM agentteam_logs l WHERE l.id = tagged.id)
		FROM (SELECT tag, log AS id FROM agentteam_tags) tagged WHERE ` + strings.Join(where, ` AND `), nil
}

// rarest returns the index of the tag with the fewest runs to go through, as far as a quick count tells.
func (t Tables) rarest(ctx context.Context, tags [][]byte) (rarest int, err error) {
	if len(tags) == 1 {
		return 0, nil
	}
	const countUpTo = 2000
	fewest := math.MaxInt
	for i, tag := range tags {
		var count int
		err := t.DB.QueryRowContext(ctx, `SELECT count(*) FROM (SELECT 1 FROM agentteam_tags WHERE tag = $1 LIMIT $2) few`, tag, countUpTo).Scan(&count)
		if err != nil {
			return 0, err
		}
		if count < fewest {
			rarest, fewest = i, count
		}
	}
	return rarest, nil
}

// TagOlderRuns tags the runs that a release without tags has stored since the newest
// that has some. It works oldest first, so it goes on where an interrupted call stopped.
func (t Tables) TagOlderRuns(ctx context.Context) error {
	var after int64
	if err := t.DB.QueryRowContext(ctx, `SELECT coalesce(max(log), 0) FROM agentteam_tags`).Scan(&after); err != nil {
		return err
	}
	for {
		runs, err := t.runsAfter(ctx, after)
		if err != nil || len(runs) == 0 {
			return err
		}
		if err := t.tag(ctx, runs); err != nil {
			return err
		}
		after = runs[len(runs)-1].log
	}
}

type describedRun struct {
	log  int64
	info *memory.RunInfo // nil if it is damaged
}

func (t Tables) runsAfter(ctx context.Context, after int64) ([]describedRun, error) {
	const runsAtOnce = 1000
	const query = `SELECT id, (SELECT entry FROM agentteam_entries WHERE log = id AND pos = 0)
		FROM agentteam_logs WHERE id > $1 AND agent = $2 ORDER BY id LIMIT $3`
	return all(ctx, t.DB, query, arguments{after, runLogName, runsAtOnce}, func(rows *sql.Rows) (describedRun, error) {
		var run describedRun
		var data []byte
		err := rows.Scan(&run.log, &data)
		if first, damage := memory.Decode(data); damage == nil {
			run.info = memory.InfoIn(memory.RunLog(""), &first)
		}
		return run, err
	})
}

func (t Tables) tag(ctx context.Context, runs []describedRun) error {
	// Another process may have deleted the run meanwhile.
	const insert = `INSERT INTO agentteam_tags (tag, log) SELECT $1, id FROM agentteam_logs WHERE id = $2 ON CONFLICT DO NOTHING`
	tx, err := t.DB.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	for _, run := range runs {
		for _, tag := range Tags(run.info) {
			if _, err := tx.ExecContext(ctx, insert, tag, run.log); err != nil {
				return errors.Join(err, tx.Rollback())
			}
		}
	}
	return tx.Commit()
}
