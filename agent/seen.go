package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/agentteam/agentteam/memory"
)

// sightingKey marks the records of an agent's log that hold a sighting.
const sightingKey = "seen"

// A sighting is a tool's Result.Seen as the log keeps it, so that it holds across
// compactions, resumes and processes.
type sighting struct {
	Versions  map[string]string `json:"versions"`
	Changed   bool              `json:"changed,omitempty"`    // the agent made these versions itself
	PreviewOf string            `json:"preview_of,omitempty"` // a call's key: a person saw them, and they bind that call alone
}

// entries returns the record of a sighting, or none if nothing was seen.
func (s sighting) entries() []memory.Entry {
	if len(s.Versions) == 0 {
		return nil
	}
	data, _ := json.Marshal(s) // strings always encode
	return []memory.Entry{{Kind: memory.KindRecord, Key: sightingKey, Data: data}}
}

// sighting returns the record that goes with a job's result.
func (j *job) sighting() []memory.Entry {
	return sighting{Versions: j.seen, Changed: j.changes() && j.err == nil}.entries()
}

// seenVersions folds the sightings that precede a position in the log.
type seenVersions struct {
	versions map[string]string
	before   int
}

// A seenCheckpoint is a [seenVersions] in the log. It is written when so many records had to be
// read, so that an agent which is opened afresh at every turn need not read them all each time.
type seenCheckpoint struct {
	Versions map[string]string `json:"versions"`
	Before   int               `json:"before"`
}

const (
	checkpointKey   = "seen so far"
	checkpointEvery = 32
)

// loadCheckpoint starts from the newest checkpoint, if there is one.
func (tr *toolRunner) loadCheckpoint(ctx context.Context) error {
	for limit := checkpointEvery; ; limit *= 2 {
		records, err := tr.env.Store.Read(ctx, tr.env.Log, memory.Query{Kind: memory.KindRecord, Newest: true, Limit: limit})
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(records, func(e memory.Entry) bool { return e.Key == checkpointKey }); at >= 0 {
			var checkpoint seenCheckpoint
			if err := json.Unmarshal(records[at].Data, &checkpoint); err != nil {
				return fmt.Errorf("%w: entry %d: %w", memory.ErrFormat, records[at].Pos, err)
			}
			tr.seen = seenVersions{checkpoint.Versions, checkpoint.Before}
			return nil
		}
		if len(records) < limit {
			return nil
		}
	}
}

// loadSeen gives a job that changes things its Call.Seen. A read in the same reply does
// not count, since the model wrote the call without knowing that read's result.
func (tr *toolRunner) loadSeen(ctx context.Context, j *job) error {
	if !j.changes() {
		return nil
	}
	if tr.seen.before == 0 {
		if err := tr.loadCheckpoint(ctx); err != nil {
			return err
		}
	}
	records, err := tr.env.Store.Read(ctx, tr.env.Log, memory.Query{From: tr.seen.before, Kind: memory.KindRecord})
	if err != nil {
		return err
	}
	reply := tr.log.LastAction()[0].Pos
	earlier, inReply := map[string]string{}, map[string]string{}
	maps.Copy(earlier, tr.seen.versions)
	for _, record := range records {
		if record.Key != sightingKey {
			continue
		}
		var seen sighting
		if err := json.Unmarshal(record.Data, &seen); err != nil {
			return fmt.Errorf("%w: entry %d: %w", memory.ErrFormat, record.Pos, err)
		}
		switch {
		case record.Pos < reply && seen.PreviewOf == "":
			maps.Copy(earlier, seen.Versions)
		case seen.Changed || seen.PreviewOf == j.call.Key:
			maps.Copy(inReply, seen.Versions)
		}
	}
	tr.seen = seenVersions{earlier, reply}
	if len(records) > checkpointEvery && records[checkpointEvery].Pos < reply {
		data, _ := json.Marshal(seenCheckpoint{earlier, reply}) // strings always encode
		if err := tr.log.Append(ctx, memory.Entry{Kind: memory.KindRecord, Key: checkpointKey, Data: data}); err != nil {
			return err
		}
	}
	j.call.Seen = maps.Clone(earlier)
	maps.Copy(j.call.Seen, inReply)
	return nil
}
