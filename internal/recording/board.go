package recording

import (
	"context"
	"fmt"

	"github.com/agentteam/agentteam/internal/tape"
)

// A columnID names the results or the facts of a board.
type columnID struct {
	board string
	facts bool
}

func (e *Event) column() columnID { return columnID{e.Board, e.ResultOf == ""} }

// A column matches the posts of a playback with the recorded ones, which may have come in another order.
type column struct {
	recorded []post
	expected map[string]int // how many of the recorded have a name
	places   map[string][]int
	seen     int // of the real posts
}

// A post is the nth, from 0, by one author or for one key.
type post struct {
	name string
	nth  int
}

func (p *Player) column(id columnID) *column {
	if p.columns[id] == nil {
		p.columns[id] = &column{expected: map[string]int{}, places: map[string][]int{}}
	}
	return p.columns[id]
}

func (c *column) expect(name string) {
	c.recorded = append(c.recorded, post{name, c.expected[name]})
	c.expected[name]++
}

// see takes in the real posts from a place on.
func (c *column) see(from int, names []string) {
	for i, name := range names {
		if from+i == c.seen {
			c.places[name] = append(c.places[name], c.seen)
			c.seen++
		}
	}
}

// find returns the real places of some recorded posts, or the name of one that has not come.
func (c *column) find(from, to int) (places []int, missing string) {
	if to > len(c.recorded) || to < from {
		return nil, "a peer"
	}
	for _, p := range c.recorded[from:to] {
		if p.nth >= len(c.places[p.name]) {
			return nil, p.name
		}
		places = append(places, c.places[p.name][p.nth])
	}
	return places, ""
}

// Read gives the agent the posts that it read at this point of the recording, as their authors have now made them.
func (t *playingTrack) Read(ctx context.Context, live tape.Board) (*tape.Reading, error) {
	c := t.first()
	if c == nil || c.Read == nil {
		return &tape.Reading{}, nil
	}
	if err := t.restartFor(ctx, c); err != nil {
		return nil, err
	}
	reading, err := t.awaitPosts(ctx, c, live)
	if err != nil {
		return nil, err
	}
	return reading, t.agent.Log.PadTo(ctx, c.At)
}

func (t *playingTrack) awaitPosts(ctx context.Context, c *cue, live tape.Board) (*tape.Reading, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.awaitTurn(ctx, c); err != nil {
		return nil, err
	}
	results := t.column(columnID{board: t.runs.name(t.agent.Run, live.Results)})
	facts := t.column(columnID{board: t.runs.name(t.agent.Run, live.Facts), facts: true})
	var reading tape.Reading
	var result, fact string // that are missing
	var unread error
	posted := func() bool {
		from := tape.Count{Results: results.seen, Facts: facts.seen}
		authors, keys, err := live.Posts(from)
		for i, key := range keys {
			keys[i] = t.agent.Redactor.String(key)
		}
		results.see(from.Results, authors)
		facts.see(from.Facts, keys)
		reading.Results, result = results.find(live.Read.Results, c.Read.Results)
		reading.Facts, fact = facts.find(live.Read.Facts, c.Read.Facts)
		unread = err
		return err != nil || result+fact == ""
	}
	reason := func() string {
		if result != "" {
			return fmt.Sprintf("in the recording %s reads the result of %s, and now there is none", c.Agent, result)
		}
		return fmt.Sprintf("in the recording %s reads the fact %q, and now there is none", c.Agent, fact)
	}
	if !posted() && fact != "" {
		t.lackingFacts++
		defer func() { t.lackingFacts-- }()
	}
	if err := t.await(ctx, wait{script: t.own, over: posted, poll: true, reason: reason}); err != nil {
		return nil, err
	}
	t.play(c)
	return &reading, unread
}
