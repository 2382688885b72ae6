package sharedctx

import (
	"cmp"
	"fmt"

	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/memory"
)

const (
	historyHeading = phrase.Record + "the conversation so far, which came before the message that you are to answer.]"
	historyClosing = "\n\n[End of the record.]" // some providers join it to the message
)

// RecentTurns is how much of a session is shown to an agent that starts afresh at every
// turn, such as a reviewer. A member with a log of its own is shown all that it has missed.
const RecentTurns = 20

// A History is what a member has not yet seen of its team's session.
type History struct {
	Exchanges []Exchange // oldest first
	LeftOut   int        // the turns before them
	Facts     []memory.Fact
}

// An Exchange is one turn of a session. It holds nothing of how the answer was found.
type Exchange struct {
	Turn      int
	User      string // empty if the member has read it
	Questions []Question
	Answerer  string // a role; empty for the team as a whole
	Answer    string
}

// A Question is one that a member has put to the user as part of the conversation.
type Question struct {
	Key   string `json:"key"`   // tells it from the run's others
	Asker string `json:"asker"` // the member's path
	Text  string `json:"text"`
	Reply string `json:"reply,omitempty"` // empty while it waits, or if the user declined
}

// replies returns the questions that have a reply, each followed by it. prefix starts their titles.
func replies(prefix string, questions []Question) (inputs []Input) {
	for _, q := range questions {
		if q.Reply != "" {
			inputs = append(inputs, Input{Title: prefix + "a question to the user from " + q.Asker, Text: q.Text}, Input{Title: prefix + "the user's reply", Text: q.Reply})
		}
	}
	return inputs
}

// Record returns the exchanges as the member reads them.
func (h History) Record() Record {
	var inputs []Input
	if h.LeftOut > 0 {
		inputs = append(inputs, Input{Title: "earlier", Text: fmt.Sprintf("The first %d turns are left out.", h.LeftOut)})
	}
	for _, e := range h.Exchanges {
		if e.User != "" {
			inputs = append(inputs, Input{Title: fmt.Sprintf("turn %d: the user", e.Turn), Text: e.User})
		}
		inputs = append(inputs, replies(fmt.Sprintf("turn %d: ", e.Turn), e.Questions)...)
		title := fmt.Sprintf("turn %d: the answer from %s", e.Turn, cmp.Or(e.Answerer, "the team"))
		inputs = append(inputs, Input{Title: title, Text: cmp.Or(e.Answer, "There was none.")})
	}
	return record(historyHeading, inputs, historyClosing)
}
