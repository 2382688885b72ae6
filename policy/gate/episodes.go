package gate

import (
	"cmp"
	"slices"

	"github.com/agentteam/agentteam/internal/cut"
	"github.com/agentteam/agentteam/internal/ratio"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/episodic"
	"github.com/agentteam/agentteam/policy"
)

const (
	maxEpisodes      = 10
	maxEpisodeTokens = 24000 // all together

	episodesShare ratio.Ratio = 0.3     // of the free room; the rest is for the work in hand
	mergedShare   ratio.Ratio = 0.8     // of theirs, which a merge fills, so that the next episode needs none
	summaryShare  ratio.Ratio = 2.0 / 3 // of an episode, so that notes and names have room too

	// Apart from summaries and the record of changes, episodes only point to what can
	// be recalled, so they get little room for it: each as it is written, the oldest
	// once they are merged, and all together before they are.
	notesTokens       = 1200
	mergedNotesTokens = 500
	namesTokens       = 1000
	mergedNamesTokens = 1500
	maxListedTokens   = 3500
)

// episodeRoom returns what all episodes together may take.
func (d *Draft) episodeRoom() int {
	free := min(d.limit(), max(d.before.Threshold, d.pinned+minRoom)) - d.pinned
	return min(maxEpisodeTokens, episodesShare.Of(max(0, free)))
}

// settled returns how many episodes come before the notes that await a summary.
func settled(episodes []*memory.Episode) int {
	n := len(episodes)
	for n > 0 && episodes[n-1].Provisional {
		n--
	}
	return n
}

// placeAt returns the place for a new episode whose first turn stood at pos. It is
// where that turn was, so the prefix before it stays cached, but after the other episodes.
func (d *Draft) placeAt(pos int) int {
	if !slices.ContainsFunc(d.turns, func(t policy.Turn) bool { return t.Turn != nil && t.Turn[0].Pos < pos }) {
		pos = 0
	}
	if len(d.episodes) > 0 {
		pos = max(pos, d.episodes[len(d.episodes)-1].Place)
	}
	return pos
}

// replacedBy returns the first of the episodes that are joined with the one for a
// departure: the notes that await a summary, or all that its summary covers.
func (d *Draft) replacedBy(out departure) int {
	if out.absorbs {
		return 0
	}
	return settled(d.episodes)
}

// addEpisode adds what stands in for a departure.
func (d *Draft) addEpisode(out departure, summary string) {
	if out.standIn == policy.Marker {
		d.addMarker(out)
		return
	}
	if len(out.pieces) == 0 {
		return
	}
	from := d.replacedBy(out)
	e := d.joined(from, d.names().Record(out.pieces, d.Effect, summary != ""), out)
	e.Summary, e.Provisional = summary, summary == ""
	room := episodic.Room{Total: d.episodeRoom(), Notes: notesTokens, Names: namesTokens}
	if e.Provisional {
		room.Notes = room.Total // they are all that tells what happened
	}
	d.report.Summary = d.report.Summary || !e.Provisional
	d.setEpisodes(from, len(d.episodes), e, room)
}

// addMarker adds an episode that says only what has left, or extends the newest if it is one.
func (d *Draft) addMarker(out departure) {
	out.pieces = slices.DeleteFunc(out.pieces, func(p episodic.Piece) bool { return p.Rest != nil })
	if len(out.pieces) == 0 {
		return
	}
	from := len(d.episodes)
	if from > 0 && d.episodes[from-1].Summary == "" && len(d.episodes[from-1].Traces) == 0 {
		from--
	}
	d.setEpisodes(from, len(d.episodes), d.joined(from, memory.Episode{}, out), episodic.Room{})
}

// joined returns the episodes from one on, joined with a fresh one for a departure.
func (d *Draft) joined(from int, fresh memory.Episode, out departure) memory.Episode {
	fresh.From, fresh.To = episodic.Span(out.pieces)
	fresh.Tokens, fresh.Answered, fresh.Place = out.tokens, out.answered, d.placeAt(fresh.From)
	return episodic.Join(append(slices.Clone(d.episodes[from:]), &fresh)...)
}

// toMerge returns how many of the oldest episodes must become one for the rest, and
// a new one of some size, to be within their bounds. It goes well within them, since a
// merge rewrites the start of the prompt.
func (d *Draft) toMerge(incoming int) int {
	room, count, listed := d.episodeRoom(), len(d.episodes), 0
	if incoming > 0 { // or long lists can wait for a compaction that may ask a model
		count++
		for _, e := range d.episodes {
			listed += episodic.Listed(e)
		}
	}
	if len(d.episodes) == 0 || count <= maxEpisodes && d.episodeTokens(d.episodes)+incoming <= room && listed <= maxListedTokens {
		return 0
	}
	if incoming > 0 {
		return len(d.episodes)
	}
	upTo := max(1, count-maxEpisodes/2)
	for upTo < len(d.episodes) && d.episodeTokens(d.episodes[upTo:]) > room/2 {
		upTo++
	}
	return upTo
}

// mergeOldest makes one episode of the oldest. Without a summary of them it keeps theirs.
func (d *Draft) mergeOldest(upTo int, summary string) {
	if upTo == 0 {
		return
	}
	merged := episodic.Join(d.episodes[:upTo]...)
	merged.Summary, merged.Provisional = cmp.Or(summary, merged.Summary), merged.Summary == "" && summary == ""
	total := mergedShare.Of(d.episodeRoom()) - d.episodeTokens(d.episodes[upTo:])
	room := episodic.Room{Total: total, Notes: mergedNotesTokens, Names: mergedNamesTokens}
	if merged.Provisional {
		room.Notes = total
	}
	d.setEpisodes(0, upTo, merged, room)
}

// setEpisodes puts e in the place of some episodes, or after all of them.
func (d *Draft) setEpisodes(from, to int, e memory.Episode, room episodic.Room) {
	if limit := summaryShare.Of(room.Total); len(e.Summary) > limit && d.Counter.Count(e.Summary) > limit {
		kept := d.Cut(limit, d.view.Len) // in the compaction's own entry
		kept.Base = len(d.whole)
		d.whole, e.Summary = d.whole+e.Summary, cut.StartEnd(e.Summary, kept)
	}
	d.episodes = slices.Replace(d.episodes, from, to, d.names().Fit(e, d.episodes[to:], room))
	d.indexOf = d.episodes
}

// names returns the index of the draft as it stands.
func (d *Draft) names() *episodic.Index {
	if d.index == nil {
		d.index = episodic.NewIndex([]*llm.Message{d.view.System, d.view.Task}, d.episodes)
	}
	d.index.Counter, d.index.NoRecall = d.counter, !d.CanRecall()
	return d.index
}
