package team

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/seat"
)

const (
	// Models read a part of this many tokens closely, whatever their window.
	maxPartTokens = 24_000
	// A digest is asked to be between an eighth and a quarter of its part.
	mostShrinking, leastShrinking = 8, 4

	titleWidth = 80
	continued  = " (continued)"
)

// divide cuts results into parts that the writer of a digest has room for, and
// returns how many words each digest may have.
func divide(inputs []seat.Input, room seat.Room) (parts [][]seat.Input, words int) {
	limit := min(room.Free/2, maxPartTokens)
	left, total := 0, 0
	for _, input := range inputs {
		for _, piece := range pieces(input, room, limit) {
			size := room.Counter.Count(piece.Heading()) + room.Counter.Count(piece.Text)
			if size > left {
				parts, left = append(parts, nil), limit
			}
			parts[len(parts)-1] = append(parts[len(parts)-1], piece)
			left, total = left-size, total+size
		}
	}
	// One stage is enough if the digests together stay well within the reader's room.
	mean, share := total/len(parts), room.Tokens*2/3/len(parts)
	tokens := min(max(share, mean/mostShrinking), mean/leastShrinking, room.Reply/2)
	return parts, max(1, tokens*2/3)
}

// pieces cuts a result that is too long for one part.
func pieces(input seat.Input, room seat.Room, limit int) (all []seat.Input) {
	start := input.Offset + len(input.Heading())
	input.Title = room.Counter.Head(input.Title, limit/3) // it may quote a long error
	limit -= room.Counter.Count(input.Heading() + continued)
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
	if at := strings.LastIndex(text, "\n\n## "); at > len(text)/8 {
		return at + len("\n\n")
	}
	for _, separator := range []string{"\n", " "} {
		if at := strings.LastIndex(text, separator); at > len(text)/2 {
			return at + len(separator)
		}
	}
	return len(text)
}

// A span says which of the original results a part, and so its digest, stands for.
type span struct {
	First  string `json:"first"`
	Last   string `json:"last"`
	Offset int    `json:"offset"`
}

func spanOf(part []seat.Input) span {
	first, last := part[0], part[len(part)-1]
	return span{
		First:  cmp.Or(first.First, plain.Opening(first.Title, titleWidth)),
		Last:   cmp.Or(last.Last, plain.Opening(last.Title, titleWidth)),
		Offset: first.Offset,
	}
}

func (s span) digest(text string) seat.Input {
	title := s.First
	if s.Last != s.First && s.Last != s.First+continued {
		title += " to " + s.Last
	}
	return seat.Input{Title: title, Text: text, Offset: s.Offset, First: s.First, Last: s.Last}
}

func bytesIn(inputs []seat.Input) (n int) {
	for _, input := range inputs {
		n += len(input.Title) + len(input.Text)
	}
	return n
}

// fingerprint tells one set of results from another. It is part of the stored format.
func fingerprint(inputs []seat.Input) string {
	hash := sha256.New()
	for _, in := range inputs {
		_, _ = fmt.Fprintln(hash, len(in.Title), len(in.Text), in.Title, in.Text)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
