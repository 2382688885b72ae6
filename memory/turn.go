package memory

import (
	"slices"

	"github.com/agentteam/agentteam/llm"
)

// An Item is a message in working memory.
type Item struct {
	Pos      int          `json:"pos"` // of the entry that has all of it
	Message  *llm.Message `json:"message"`
	Critical bool         `json:"critical,omitempty"`
	Cut      bool         `json:"cut,omitempty"`  // Message is shorter than the entry
	Note     bool         `json:"note,omitempty"` // the runtime wrote it, not the user

	// Uses has one for a result; for any other message, one for its words and one
	// for each call. It is as of the last compaction, or as the result came.
	Uses []Use `json:"uses,omitempty"`

	// Standing marks a note that brings a fact or peers' results. A compaction
	// moves these up, so none is ever stored with one.
	Standing bool `json:"-"`
}

// A Use is what the model has done with a piece of its history.
type Use struct {
	// Idle is the steps since it was written or last used. A step that only
	// fetches something counts for less than one: it gathers for work still to come.
	Idle      float64 `json:"idle,omitempty"`
	Quoted    bool    `json:"quoted,omitempty"`    // the model has quoted it or edited from it
	Refetched bool    `json:"refetched,omitempty"` // it was put aside, and the model went back for it
	Concluded bool    `json:"concluded,omitempty"` // the model's next words were about it
}

// A Turn is the unit in which history is cut: one user message or note, or one
// reply followed by the results of its calls, in the order of the calls.
type Turn []Item

// IsAction reports whether the turn starts with a reply.
func (t Turn) IsAction() bool { return t[0].Message.Role == llm.Assistant }

// Result returns the result of one of the turn's calls, or nil.
func (t Turn) Result(callID string) *Item {
	for i := 1; i < len(t); i++ {
		if t[i].Message.CallID == callID {
			return &t[i]
		}
	}
	return nil
}

// withResult adds a result where its call stands. Chat templates that show no
// call ids pair them by order.
func (t Turn) withResult(result Item) Turn {
	at := 1
	for _, call := range t[0].Message.Calls {
		if call.ID == result.Message.CallID {
			break
		}
		if at < len(t) && t[at].Message.CallID == call.ID {
			at++
		}
	}
	return slices.Insert(t, at, result)
}
