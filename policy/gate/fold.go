package gate

import (
	"cmp"
	"slices"

	"github.com/agentteam/agentteam/internal/cut"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/episodic"
	"github.com/agentteam/agentteam/policy"
)

const (
	maxEpisodes      = 10
	maxEpisodeTokens = 12000 // all episodes together, the index included
	maxSettledTokens = 7400  // of that, all but the newest notes
	maxSummaryTokens = 1000
	minSummaryTokens = 100
)

// episodeRoom returns what all episodes together may take.
func (d *draft) episodeRoom() int {
	return min(maxEpisodeTokens, max(0, min(d.limit(), max(d.before.Threshold, d.pinned+minRoom))-d.pinned)*3/10)
}

// fold moves the turns that p names into an episode. New episodes are added at
// the end, so the earlier ones stay in the cached prefix.
func (d *draft) fold(p policy.Plan, summarise Summariser) {
	var gone []memory.Turn
	var fresh memory.Episode
	for i, turn := range d.turns[:p.Fold] {
		if turn.Turn != nil && p.Touches(turn) {
			gone = append(gone, turn.Turn)
			fresh.Tokens += turn.Tokens
			fresh.Answered = fresh.Answered || turn.Turn[0].Pos < d.view.Request && turn.IsAction() && len(turn.Turn) == 1
			d.report.Folded += len(turn.Turn)
			d.turns[i] = policy.Turn{Pinned: true}
		}
	}
	if len(gone) == 0 {
		return
	}
	fresh.From = gone[0][0].Pos
	for _, item := range gone[len(gone)-1] {
		fresh.To = max(fresh.To, item.Pos)
	}

	if p.StandIn == policy.Marker {
		d.addMarker(&fresh)
	} else {
		d.addRecord(&fresh, gone, p, summarise)
	}
	if d.config.ConversationAnalyzer == policy.RuleBased && (d.config.Strategy == policy.Conversation || d.config.ConversationCompaction) {
		summarise = nil
	}
	d.mergeOldest(summarise)
}

func (d *draft) addMarker(fresh *memory.Episode) {
	from := len(d.episodes)
	if from > 0 && d.episodes[from-1].Summary == "" && len(d.episodes[from-1].Traces) == 0 {
		from--
	}
	joined := episodic.Join(append(slices.Clone(d.episodes[from:]), fresh)...)
	d.setEpisodes(from, len(d.episodes), joined, episodic.Room{})
}

func (d *draft) addRecord(fresh *memory.Episode, gone []memory.Turn, p policy.Plan, summarise Summariser) {
	recorded := d.names().Record(gone, d.Counter)
	recorded.From, recorded.To, recorded.Tokens, recorded.Answered = fresh.From, fresh.To, fresh.Tokens, fresh.Answered

	room := d.episodeRoom()
	from := len(d.episodes)
	if p.StandIn >= policy.Summary {
		absorbed := d.absorbedBySummary(room)
		if summary := d.summariseTurns(absorbed, gone, p, summarise); summary != "" {
			recorded = episodic.Join(append(slices.Clone(d.episodes[absorbed:]), &recorded)...)
			recorded.Summary, from, d.report.Summary = summary, absorbed, true
		}
	}
	// The index grows with what is folded, so that one listing cannot fill it.
	d.setEpisodes(from, len(d.episodes), recorded, episodic.Room{Total: room, Names: 300 + recorded.Tokens/8})
}

// absorbedBySummary returns the first episode that a new summary replaces: the
// runtime's notes, or all of them where there is room for hardly more than one.
func (d *draft) absorbedBySummary(room int) int {
	if room < 2*maxSummaryTokens {
		return 0
	}
	return d.settled()
}

// mergeOldest brings the episodes within their bounds, and well within, since a
// merge rewrites the start of the prompt.
func (d *draft) mergeOldest(summarise Summariser) {
	room, settled := d.episodeRoom(), d.episodes[:d.settled()]
	if len(d.episodes) <= maxEpisodes && d.episodeTokens(d.episodes) <= room && d.episodeTokens(settled) <= maxSettledTokens {
		return
	}
	room = min(room, maxSettledTokens)
	upTo := max(1, len(d.episodes)-maxEpisodes/2)
	for upTo < len(d.episodes) && d.episodeTokens(d.episodes[upTo:]) > room/5 {
		upTo++
	}
	merged := episodic.Join(d.episodes[:upTo]...)
	if merged.Summary != "" && upTo > len(settled) || d.Counter.Count(merged.Summary) > summaryCap(room) {
		merged.Summary = cmp.Or(d.summariseEpisodes(upTo, summarise), merged.Summary)
	}
	size := room*4/5 - d.episodeTokens(d.episodes[upTo:])
	d.setEpisodes(0, upTo, merged, episodic.Room{Total: size, Names: size})
}

// settled returns how many episodes come before the notes that await a summary.
func (d *draft) settled() int {
	n := len(d.episodes)
	for n > 0 && d.episodes[n-1].Provisional {
		n--
	}
	return n
}

// setEpisodes puts e in the place of some episodes, or after all of them.
func (d *draft) setEpisodes(from, to int, e memory.Episode, room episodic.Room) {
	if limit := room.Total * 2 / 3; d.Counter.Count(e.Summary) > limit {
		kept := cut.Limit{Tokens: limit, Counter: d.Counter, Handle: d.view.Len, Base: len(d.whole)} // in the compaction's own entry
		d.whole, e.Summary = d.whole+e.Summary, cut.StartEnd(e.Summary, kept)
	}
	d.episodes = slices.Replace(d.episodes, from, to, d.names().Fit(e, d.episodes[to:], room, d.Counter))
	d.indexOf = d.episodes
}

// names returns the index of the draft as it stands.
func (d *draft) names() *episodic.Index {
	if d.index == nil {
		d.index = episodic.NewIndex([]*llm.Message{d.view.System, d.view.Task}, d.episodes)
	}
	return d.index
}
