package memory

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/llm"
)

// A View is a log folded into the prompt that it stands for. The zero value is
// the view of an empty log. Only [View.Apply] may change it, and it is not
// safe for concurrent use.
type View struct {
	Len int // the entries folded so far

	Setup    *Setup
	System   *llm.Message // nil if there are no instructions
	Task     *llm.Message
	Episodes []*Episode
	Standing *llm.Message // the facts and peer results, as of the last compaction
	Turns    []Turn
	State

	Compacted int      // the position of the newest compaction, or 0
	Gone      []Gone   // as of that compaction
	Outcome   *Outcome // set while the newest entry is an outcome

	started  []string          // calls of the newest action that have begun
	asides   map[string]string // since the last compaction
	editedAt int               // the position at which the prefix last changed
	listed   *listing          // nil once an entry has done more than add to the prompt
}

// Apply folds the next entry into the view.
func (v *View) Apply(e *Entry) error {
	if !v.accepts(e) {
		return fmt.Errorf("%w: entry %d (%s) makes no sense where it stands", ErrFormat, e.Pos, e.Kind)
	}
	v.Len, v.Outcome = e.Pos+1, e.Outcome
	if e.Spend != nil {
		v.Totals.Spend = v.Totals.Spend.Add(*e.Spend)
	}
	if e.Origin != nil {
		v.takeUp(e)
	}
	if e.Kind == KindSetup || e.Kind == KindClip || e.Kind == KindCompaction {
		v.listed = nil
	}
	switch e.Kind {
	case KindSetup:
		v.Setup, v.System = e.Setup, e.Setup.system()
		if !e.Setup.Resized {
			v.editedAt = e.Pos
		}
	case KindTask:
		v.Task = e.Message
	case KindMessage:
		v.addMessage(e)
	case KindNote:
		v.addNote(e)
	case KindToolStart:
		v.started = append(v.started, e.CallID)
	case KindToolWait:
		v.started = slices.DeleteFunc(v.started, func(id string) bool { return id == e.CallID })
	case KindClip:
		for _, clip := range e.Clips {
			*v.clipped(clip) = clip
		}
	case KindAside:
		if v.asides == nil {
			v.asides = map[string]string{}
		}
		v.asides[e.Key] = e.Full
	case KindCompaction:
		c := e.Compaction
		v.Episodes, v.Standing, v.Turns = c.episodes(v.Episodes), c.Standing, slices.Clone(c.Turns)
		v.State, v.Gone, v.asides = c.State, c.Gone, nil
		v.Compacted, v.editedAt = e.Pos, e.Pos
	case KindOutcome, KindRecord:
	}
	return nil
}

// accepts reports whether e has what its kind needs, so that a damaged log is
// an error and not a panic.
func (v *View) accepts(e *Entry) bool {
	switch e.Kind {
	case KindSetup:
		return e.Setup != nil && !slices.Contains(e.Setup.Tools, nil)
	case KindTask:
		return e.Message != nil
	case KindMessage:
		return e.Message != nil && (e.Message.Role != llm.Tool || len(v.LastAction()) > 0)
	case KindNote:
		return e.Message != nil || e.Peers != nil
	case KindClip:
		return !slices.ContainsFunc(e.Clips, func(clip Item) bool {
			return clip.Message == nil || v.clipped(clip) == nil
		})
	case KindCompaction:
		return e.Compaction != nil && e.Compaction.whole(v.Episodes)
	case KindOutcome:
		return e.Outcome != nil
	case KindToolStart, KindToolWait, KindAside, KindRecord:
		return true
	}
	return false
}

// clipped returns the item that a clip shortens, which is a note or a result of the newest reply, or nil.
func (v *View) clipped(clip Item) *Item {
	if !clip.Note {
		return v.LastAction().Result(clip.Message.CallID)
	}
	if at := slices.IndexFunc(v.Turns, func(t Turn) bool { return t[0].Pos == clip.Pos }); at >= 0 {
		return &v.Turns[at][0]
	}
	return nil
}

func itemOf(e *Entry) Item {
	item := Item{Pos: e.Pos, Message: e.Message, Critical: e.Critical, Cut: e.Full != ""}
	if len(e.Again) > 0 {
		item.Uses = []Use{{Refetched: true}}
	}
	return item
}

func (v *View) addMessage(e *Entry) {
	switch e.Message.Role {
	case llm.Tool:
		at := v.lastAction()
		v.Turns[at] = v.Turns[at].withResult(itemOf(e))
		v.Totals.Refetches += len(e.Again)
		v.Handoff = cmp.Or(v.Handoff, e.Handoff)
		return
	case llm.Assistant:
		v.Totals.Steps++
		v.Citations = append(slices.Clip(v.Citations), e.Message.Citations...)
		v.started = v.started[:0]
	case llm.User, llm.System:
		v.Request, v.Earlier, v.Handoff = e.Pos, v.Totals, nil
		v.Citations = nil
	}
	v.Turns = append(v.Turns, append(make(Turn, 0, 1+len(e.Message.Calls)), itemOf(e)))
}

func (v *View) addNote(e *Entry) {
	if e.Fact != nil {
		v.Facts = WithFact(v.Facts, *e.Fact)
	}
	if e.Peers != nil {
		v.Peers = *e.Peers
	}
	if e.Message != nil {
		item := itemOf(e)
		item.Note, item.Standing = true, e.Fact != nil || e.Peers != nil
		v.Turns = append(v.Turns, Turn{item})
	}
}

func (v *View) lastAction() int {
	at := len(v.Turns) - 1
	for at >= 0 && !v.Turns[at].IsAction() {
		at--
	}
	return at
}

// LastAction returns the newest reply with its results, or nil.
func (v *View) LastAction() Turn {
	if at := v.lastAction(); at >= 0 {
		return v.Turns[at]
	}
	return nil
}

// HasOpenCalls reports whether a call of the newest reply has no result.
func (v *View) HasOpenCalls() bool {
	action := v.LastAction()
	return action != nil && len(action) <= len(action[0].Message.Calls)
}

// Started reports whether an open call has begun, and so may have had effects.
func (v *View) Started(callID string) bool { return slices.Contains(v.started, callID) }

// Aside returns the reply to a side call made since the last compaction, or "".
func (v *View) Aside(key string) string { return v.asides[key] }

// Answer returns the reply that ends the conversation, or nil if it is the model's turn.
func (v *View) Answer() *Item {
	for _, turn := range slices.Backward(v.Turns) {
		if turn[0].Standing {
			continue
		}
		if turn.IsAction() && len(turn[0].Message.Calls) == 0 {
			return &turn[0]
		}
		break
	}
	return nil
}
