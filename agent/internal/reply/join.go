package reply

import (
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/lazy"
	"github.com/agentteam/agentteam/internal/plain"
)

// Lengths in bytes. Text that is shorter than leastOverlap may recur by chance.
const (
	leastOverlap = 8
	leastAnchor  = 24
	mostAnchor   = 200
)

// Why a part cannot be joined to an answer, in words for the model.
var (
	ErrNothingNew = errors.New("it adds nothing")
	ErrRestarted  = errors.New("it starts over instead of going on")
	ErrBroken     = errors.New("it does not carry the JSON on to its end")
)

// Anchor returns the last words of an unfinished answer, for the model to repeat
// before it goes on: left to itself, it drops or adds a space at the seam. It is
// empty if the answer repeats itself so much that no words mark the place.
func Anchor(answer string) string {
	for size := leastAnchor; size <= mostAnchor; size += leastOverlap {
		at := max(0, len(answer)-size)
		for !utf8.RuneStart(answer[at]) && at > 0 {
			at--
		}
		if anchor := plain.TrimStart(answer[at:]); occursOnce(answer, anchor) {
			return anchor
		}
	}
	return ""
}

func occursOnce(text, part string) bool {
	return part != "" && strings.Index(text, part) == strings.LastIndex(text, part)
}

// A Seam is where a further part meets an unfinished answer.
type Seam struct {
	Answer, Part string
	Last         bool   // the model ended the part itself
	Outline      string // of the answer, if it is a typed value
}

// reopenedFence matches a fence with which a model goes on in a block that is still open.
var reopenedFence = lazy.Regexp("^\\s*```\\w+\n")

// Repeated returns how many bytes at the start of the part only repeat the answer.
func (s Seam) Repeated() (int, error) {
	inValue := endsInsideValue(s.Outline)
	skip := 0
	if inValue || inFence(s.Answer) {
		skip = len(reopenedFence().FindString(s.Part))
	}
	part := s.Part[skip:]
	repeated := overlap(s.Answer, part)
	switch {
	case strings.TrimSpace(part[repeated:]) == "" && (inValue || !s.Last || repeated == 0 && s.Outline == ""):
		return 0, ErrNothingNew
	case repeated == 0 && s.StartsOver():
		return 0, ErrRestarted
	case !inValue || s.sound(part[repeated:]):
		return skip + repeated, nil
	}
	// The model may have begun the item that was cut afresh, which only the syntax shows.
	for size := min(len(part), mostAnchor); size >= 0; size-- {
		if strings.HasSuffix(s.Answer, part[:size]) && s.sound(part[size:]) {
			return skip + size, nil
		}
	}
	return 0, ErrBroken
}

// StartsOver reports whether the part begins as the answer did.
func (s Seam) StartsOver() bool {
	answer := plain.TrimStart(s.Answer)
	start := answer[:min(len(answer), leastAnchor)]
	return len(start) >= leastOverlap && strings.HasPrefix(plain.TrimStart(s.Part), start) && occursOnce(answer, start)
}

// sound reports whether the answer's JSON is still valid with more added.
func (s Seam) sound(more string) bool {
	_, err := scan(s.Outline + more)
	return err == nil || !s.Last && errors.Is(err, io.ErrUnexpectedEOF)
}

// overlap returns the length of the start of part that repeats the end of answer beyond chance.
func overlap(answer, part string) int {
	if anchor := Anchor(answer); len(anchor) >= leastOverlap {
		at := strings.Index(part, anchor)
		if at >= 0 && strings.HasSuffix(answer, plain.TrimStart(part[:at+len(anchor)])) {
			return at + len(anchor)
		}
	}
	for size := min(len(part), len(answer), mostAnchor); size >= leastOverlap; size-- {
		if strings.HasSuffix(answer, part[:size]) && occursOnce(answer, part[:size]) {
			return size
		}
	}
	line := answer[strings.LastIndexByte(answer, '\n')+1:]
	if len(line) > 1 && len(line) < leastAnchor && strings.HasPrefix(part, line) && strings.ContainsFunc(line, unicode.IsLetter) {
		return len(line) // it has begun the line afresh
	}
	return 0
}
