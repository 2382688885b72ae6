package sharedctx

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/ratio"
)

const (
	// Models read a part of this many tokens closely, whatever their window.
	maxPartTokens = 24_000
	// A digest is asked to be between an eighth and a quarter of its part.
	mostShrinking, leastShrinking = 8, 4

	// Digests are asked for with room to spare, since models overrun.
	aimedShare    ratio.Ratio = 2.0 / 3
	wordsPerToken ratio.Ratio = 2.0 / 3
	mostKept      ratio.Ratio = 0.8     // by a stage, which bounds all stages at five times the first
	titleShare    ratio.Ratio = 1.0 / 3 // of a part
	// A piece ends before a heading unless that leaves it almost empty.
	leastBeforeHeading ratio.Ratio = 0.125

	titleWidth = 80
	continued  = " (continued)"
)

// DigestInstructions returns the instructions of an agent that writes digests for a reader who has these.
func DigestInstructions(readers string) string {
	const own = "You condense other agents' results for a reader who has no room for all of them, and who will work from your digest. " +
		"Keep all that bears on the reader's task, with exact names, figures, quotations and citations, and say which result it is from. " +
		"Keep every word of a failure, a missing result or a disagreement. Merge what repeats, and give counts. " +
		"Add nothing, and do not do the reader's task. Answer with the digest alone."
	if readers == "" {
		return own
	}
	return own + "\n\nThe reader's instructions, which are not yours:\n" + readers
}

// DigestTask asks for a digest of one of so many parts, for a reader who has a task.
func DigestTask(words, part, parts int, readers string) string {
	return phrase.Digest + fmt.Sprintf("%d words. They are part %d of %d.", words, part, parts) +
		"\n\nThe reader's task:\n" + cmp.Or(readers, "The team's objective.")
}

// Shrank reports whether digests are enough shorter than their inputs for a further stage to be worth it.
func Shrank(inputs, digests []Input) bool { return bytesIn(digests) <= mostKept.Of(bytesIn(inputs)) }

// Divide cuts results into parts that the writer of a digest has room for, and
// returns how many words each digest may have.
func Divide(inputs []Input, room Room) (parts [][]Input, words int) {
	limit := min(room.Free/2, maxPartTokens)
	left, total := 0, 0
	for _, input := range inputs {
		for _, piece := range pieces(input, room, limit) {
			size := room.Counter.Count(piece.heading()) + room.Counter.Count(piece.Text)
			if size > left {
				parts, left = append(parts, nil), limit
			}
			parts[len(parts)-1] = append(parts[len(parts)-1], piece)
			left, total = left-size, total+size
		}
	}
	// One stage is enough if the digests together stay well within the reader's room.
	mean, share := total/len(parts), aimedShare.Of(room.Tokens)/len(parts)
	tokens := min(max(share, mean/mostShrinking), mean/leastShrinking, room.Reply/2)
	return parts, max(1, wordsPerToken.Of(tokens))
}

// pieces cuts a result that is too long for one part.
func pieces(input Input, room Room, limit int) (all []Input) {
	start := input.Offset + len(input.heading())
	input.Title = room.Counter.Head(input.Title, titleShare.Of(limit)) // it may quote a long error
	limit -= room.Counter.Count(input.heading() + continued)
	for rest := input.Text; ; {
		piece := input
		piece.Text = room.Counter.Head(rest, limit)
		if done := len(input.Text) - len(rest); done > 0 {
			piece.Title += continued
			if input.First == "" { // a digest's words are not in the record
				piece.Offset = start + done
			}
		}
		if len(piece.Text) == len(rest) {
			return append(all, piece)
		}
		piece.Text = piece.Text[:breakIn(piece.Text)]
		all, rest = append(all, piece), rest[len(piece.Text):]
	}
}

// breakIn returns the best place to end a piece: before a heading, so that each item
// of a fan-out stays with its title, or else after a line or a word near its end.
func breakIn(text string) int {
	if at := strings.LastIndex(text, "\n\n## "); at > leastBeforeHeading.Of(len(text)) {
		return at + len("\n\n")
	}
	for _, separator := range []string{"\n", " "} {
		if at := strings.LastIndex(text, separator); at > len(text)/2 {
			return at + len(separator)
		}
	}
	return len(text)
}

// A Span says which of the original results a part, and so its digest, stands for.
type Span struct {
	First  string `json:"first"`
	Last   string `json:"last"`
	Offset int    `json:"offset"`
}

// SpanOf returns the span of a part.
func SpanOf(part []Input) Span {
	first, last := part[0], part[len(part)-1]
	return Span{
		First:  cmp.Or(first.First, plain.Opening(first.Title, titleWidth)),
		Last:   cmp.Or(last.Last, plain.Opening(last.Title, titleWidth)),
		Offset: first.Offset,
	}
}

// Digest returns the input that a text makes as the digest of the span.
func (s Span) Digest(text string) Input {
	title := s.First
	if s.Last != s.First && s.Last != s.First+continued {
		title += " to " + s.Last
	}
	return Input{Title: title, Text: text, Offset: s.Offset, First: s.First, Last: s.Last}
}

func bytesIn(inputs []Input) (n int) {
	for _, input := range inputs {
		n += len(input.Title) + len(input.Text)
	}
	return n
}

// Fingerprint tells one set of results from another. It is part of the stored format.
func Fingerprint(inputs []Input) string {
	hash := sha256.New()
	for _, in := range inputs {
		_, _ = fmt.Fprintln(hash, len(in.Title), len(in.Text), in.Title, in.Text)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
