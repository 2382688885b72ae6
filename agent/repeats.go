package agent

import (
	"context"
	"hash/maphash"
	"slices"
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

func (s *Session) noteAction(j *job, result string) {
	if j.tool != nil && j.tool.Polls {
		s.repeats.polling = true
		return
	}
	s.repeats.add(j.call.Name, j.call.Arguments, result)
}

// checkProgress is called when all of an action's results are in.
func (s *Session) checkProgress(ctx context.Context) error {
	r := &s.repeats
	if r.streak++; r.polling || !slices.Contains(r.recent[:], r.current) {
		r.streak = 0
	}
	copy(r.recent[1:], r.recent[:])
	r.recent[0], r.current, r.polling = r.current, 0, false

	switch r.streak {
	case repeatsToNudge:
		return s.log.Append(ctx, noteEntry("You are repeating calls and getting the same results. Try something else, or answer with what you have."))
	case repeatsToStop:
		return ErrStuck
	}
	return nil
}
