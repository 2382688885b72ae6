package agent

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/agentteam/agentteam/internal/phrase"
)

// An action that is one of the last few again has brought nothing new. So many in
// a row earn a nudge, and so many a stop.
const (
	repeatsToNudge = 2
	repeatsToStop  = 5
)

var fingerprintSeed = maphash.MakeSeed()

// repeats notices an agent that goes round in circles.
type repeats struct {
	current uint64 // the fingerprints of this action's calls, summed
	polling bool
	recent  [4]uint64
	streak  int
}

// add counts a call towards the current action.
func (r *repeats) add(tool string, arguments []byte, result string) {
	r.current += maphash.Comparable(fingerprintSeed, [3]uint64{
		maphash.String(fingerprintSeed, tool), maphash.Bytes(fingerprintSeed, arguments), maphash.String(fingerprintSeed, result),
	})
}

// progress notices an agent that gets nowhere with a request.
type progress struct {
	*state

	repairs int // unusable answers
	repeats repeats
}

func (p *progress) noteAction(j *job, result string) {
	if j.tool != nil && j.tool.Polls {
		p.repeats.polling = true
		return
	}
	p.repeats.add(j.call.Name, j.call.Arguments, result)
}

// checkProgress is called when all of an action's results are in.
func (p *progress) checkProgress(ctx context.Context) error {
	r := &p.repeats
	r.streak++
	if r.polling || !slices.Contains(r.recent[:], r.current) {
		r.streak = 0
	}
	copy(r.recent[1:], r.recent[:])
	r.recent[0], r.current, r.polling = r.current, 0, false

	switch r.streak {
	case repeatsToNudge:
		return p.log.Append(ctx, noteEntry(phrase.Repeating+" and getting the same results. Try something else, or answer with what you have."))
	case repeatsToStop:
		return ErrStuck
	}
	return nil
}
