package linematch

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A state is the offset of its row in the table of moves, or one of the first two of these.
type state int32

const (
	unknown   state = -1 // the move has not been worked out
	matched   state = -2
	lineStart state = 0

	rowSize = 256 // a move for each byte

	// Past these the automaton starts afresh, so that no pattern takes much memory.
	maxStates    = 4096
	maxWideMoves = 1 << 16
	maxThreads   = 1 << 22
)

// What anchors and word boundaries need to know of a neighbouring character, as syntax.EmptyOpContext takes it.
const (
	noRune    = -1
	wordRune  = 'a'
	otherRune = ' '
)

// A position is what a state stands for.
type position struct {
	threads  []uint32 // the instructions that partial matches have reached
	previous rune     // noRune, wordRune or otherRune
}

type wideMove struct {
	from state
	r    rune
}

// An automaton is a lazily built DFA that decides whether a line holds a match.
type automaton struct {
	program   *syntax.Prog
	moves     []state            // on ASCII; the other bytes stay unknown
	wideMoves map[wideMove]state // on all other characters
	positions []position
	states    map[string]state
	threads   int // in all positions
}

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program}
	a.reset()
	return a
}

func (a *automaton) reset() {
	a.moves, a.positions, a.threads = a.moves[:0], nil, 0
	a.wideMoves, a.states = map[wideMove]state{}, map[string]state{}
	a.stateOf(position{previous: noRune})
}

// count returns how many lines match. Each ends in "\n".
func (a *automaton) count(lines []byte) (count int) {
	for current := lineStart; ; {
		current, lines = a.follow(current, lines)
		if len(lines) == 0 {
			return count
		}
		r, size := utf8.DecodeRune(lines)
		current = a.move(current, r)
		if current == matched {
			count++
			current, size = lineStart, bytes.IndexByte(lines, '\n')+1
		}
		lines = lines[size:]
	}
}

// follow is the hot loop. It makes the moves that the table has, and returns the text that is left.
func (a *automaton) follow(current state, text []byte) (state, []byte) {
	moves, at := a.moves, int(current)
	for i, b := range text {
		next := int(moves[at+int(b)])
		if next < 0 {
			return state(at), text[i:]
		}
		at = next
	}
	return state(at), nil
}

func (a *automaton) move(from state, r rune) state {
	if r < utf8.RuneSelf && a.moves[from+state(r)] != unknown {
		return a.moves[from+state(r)]
	}
	if to, known := a.wideMoves[wideMove{from, r}]; known {
		return to
	}
	at := a.positions[from/rowSize]
	if len(a.positions) >= maxStates || len(a.wideMoves) >= maxWideMoves || a.threads >= maxThreads {
		a.reset()
		from = a.stateOf(at)
	}
	to := a.step(at, r)
	if r < utf8.RuneSelf {
		a.moves[from+state(r)] = to
	} else {
		a.wideMoves[wideMove{from, r}] = to
	}
	return to
}

// step runs the program's threads, and a new one, over one character.
func (a *automaton) step(at position, r rune) state {
	next := position{previous: otherRune}
	switch {
	case r == '\n':
		next.previous = noRune
	case syntax.IsWordChar(r):
		next.previous = wordRune
	}
	context := syntax.EmptyOpContext(at.previous, next.previous)
	visited := make([]bool, len(a.program.Inst))
	pending := append(slices.Clone(at.threads), uint32(a.program.Start))
	for len(pending) > 0 {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if visited[pc] {
			continue
		}
		visited[pc] = true
		switch inst := &a.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				pending = append(pending, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if r != '\n' && inst.MatchRune(r) {
				next.threads = append(next.threads, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	slices.Sort(next.threads)
	next.threads = slices.Compact(next.threads)
	return a.stateOf(next)
}

func (a *automaton) stateOf(p position) state {
	key := []byte{byte(p.previous)}
	for _, pc := range p.threads {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	if known, ok := a.states[string(key)]; ok {
		return known
	}
	added := state(len(a.moves))
	a.states[string(key)] = added
	a.positions = append(a.positions, p)
	a.moves = append(a.moves, slices.Repeat([]state{unknown}, rowSize)...)
	a.threads += len(p.threads)
	return added
}
