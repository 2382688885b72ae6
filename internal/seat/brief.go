package seat

import (
	"context"
	"errors"
	"fmt"

	"github.com/agentteam/agentteam/internal/account"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// A Brief is what an agent is asked to do.
type Brief struct {
	Task   string
	Images []llm.Image
	Files  []llm.File
	Inputs []Input

	// Item is the part of Task at which it first differs from the tasks of a fan-out's other
	// items, and SharedInputs is how many of Inputs they have too. Elsewhere both are zero.
	Item         string
	SharedInputs int
}

// An Input is another agent's full result, the news that it has none, or a digest of several.
type Input struct {
	Title string `json:"title"`
	Text  string `json:"text"`

	// Offset is where it begins in its reader's record of the originals.
	Offset int `json:"-"`
	// First and Last are the titles of the originals at the ends of a digest.
	First, Last string `json:"-"`
}

// Heading returns what comes before the input's text in a prompt.
func (in Input) Heading() string { return "\n\n## " + in.Title + "\n" }

// A Room is what an agent has for reading others' results, in tokens.
type Room struct {
	Counter *tokens.Counter
	Tokens  int // for the results together
	Free    int // all that its instructions and its task leave
	Reply   int // the cap on a reply
}

// LeastRoom is the fewest tokens in which a digest, with its title and notice, says anything.
const LeastRoom = 300

// Holds reports whether text fits. It reads no more of it than would.
func (r Room) Holds(text string) bool { return len(r.Counter.Head(text, r.Tokens)) == len(text) }

// Send saves the brief for the agent of a log, and counts that agent against the run's
// limits. The error is for the sender's tool to return: the model reads of a limit and
// can finish without, and any other error interrupts.
func Send(ctx context.Context, store memory.Store, run *account.Account, log memory.LogID, depth int, brief string) error {
	if err := journal.Append(ctx, store, briefLog(log), brief); err != nil {
		return InterruptError{err}
	}
	err := run.Delegate(ctx, log.Agent, depth)
	if limit, ok := errors.AsType[*policy.LimitError](err); ok {
		if err = journal.Append(ctx, store, refusalLog(log), limit.Error()); err == nil {
			return fmt.Errorf("nobody was sent: %w; finish with what you have", limit)
		}
	}
	if err != nil {
		return InterruptError{err}
	}
	return nil
}

// BriefOf returns the brief that was sent to the agent of a log, or "".
func BriefOf(ctx context.Context, store memory.Store, log memory.LogID) (string, error) {
	return firstIn(ctx, store, briefLog(log))
}

// RefusalOf returns why the agent of a log was not started, or "".
func RefusalOf(ctx context.Context, store memory.Store, log memory.LogID) (string, error) {
	return firstIn(ctx, store, refusalLog(log))
}

func briefLog(of memory.LogID) memory.LogID   { return logid.Bookkeeping(of, "brief") }
func refusalLog(of memory.LogID) memory.LogID { return logid.Bookkeeping(of, "refusal") }

func firstIn(ctx context.Context, store memory.Store, log memory.LogID) (string, error) {
	all, err := journal.All[string](ctx, store, log)
	if len(all) == 0 {
		return "", err
	}
	return all[0], err
}
