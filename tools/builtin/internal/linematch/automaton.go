package linematch

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A state is the offset of its row in the table of moves, or one of the first two of these.
type state int

const (
	unknown   state = -1 // the move has not been worked out
	matched   state = -2
	lineStart state = 0

	rowSize = 256 // a move for each byte

	// Past these the automaton starts afresh, so that no pattern takes much memory.
	maxStates    = 2048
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

// A lane is a stretch of whole lines, and how far the automaton has come in it.
type lane struct {
	at   state
	text []byte
}

// count returns how many lines match. Each ends in "\n".
//
// Every move waits for the one before it, which leaves a processor mostly idle. So
// the text is split into lanes, whose moves it can make at the same time.
func (a *automaton) count(lines []byte) (count int) {
	var lanes [4]lane
	for i := range lanes {
		end := len(lines) / (len(lanes) - i)
		end += bytes.IndexByte(lines[end:], '\n') + 1
		lanes[i].text, lines = lines[:end], lines[end:]
	}
	for unfinished := true; unfinished; {
		a.followTogether(&lanes)
		a.makeRoom(lanes[:])
		for i := range lanes {
			count += a.advance(&lanes[i])
			unfinished = unfinished && len(lanes[i].text) > 0
		}
	}
	for i := range lanes {
		for len(lanes[i].text) > 0 {
			a.follow(&lanes[i])
			a.makeRoom(lanes[:])
			count += a.advance(&lanes[i])
		}
	}
	return count
}

// followTogether makes the moves that the table has, until one lane ends or needs another.
func (a *automaton) followTogether(lanes *[4]lane) {
	n := min(len(lanes[0].text), len(lanes[1].text), len(lanes[2].text), len(lanes[3].text))
	text0, text1, text2, text3 := lanes[0].text[:n], lanes[1].text[:n], lanes[2].text[:n], lanes[3].text[:n]
	at0, at1, at2, at3 := lanes[0].at, lanes[1].at, lanes[2].at, lanes[3].at
	moves, done := a.moves, 0
	for ; done < n; done++ {
		to0, to1 := moves[at0+state(text0[done])], moves[at1+state(text1[done])]
		to2, to3 := moves[at2+state(text2[done])], moves[at3+state(text3[done])]
		if to0|to1|to2|to3 < 0 {
			break
		}
		at0, at1, at2, at3 = to0, to1, to2, to3
	}
	for i, at := range [...]state{at0, at1, at2, at3} {
		lanes[i] = lane{at, lanes[i].text[done:]}
	}
}

// follow does the same for one lane.
func (a *automaton) follow(l *lane) {
	moves, at, done := a.moves, l.at, 0
	for ; done < len(l.text); done++ {
		to := moves[at+state(l.text[done])]
		if to < 0 {
			break
		}
		at = to
	}
	*l = lane{at, l.text[done:]}
}

// advance moves a lane over one character, or over the rest of a line that matches, which it counts.
func (a *automaton) advance(l *lane) (count int) {
	if len(l.text) == 0 {
		return 0
	}
	r, size := utf8.DecodeRune(l.text)
	if to := a.move(l.at, r); to != matched {
		*l = lane{to, l.text[size:]}
		return 0
	}
	*l = lane{lineStart, l.text[bytes.IndexByte(l.text, '\n')+1:]}
	return 1
}

// makeRoom starts afresh if the automaton has grown too large, with the states that the lanes are in.
func (a *automaton) makeRoom(lanes []lane) {
	if len(a.positions) < maxStates && len(a.wideMoves) < maxWideMoves && a.threads < maxThreads {
		return
	}
	positions := a.positions
	a.reset()
	for i, l := range lanes {
		lanes[i].at = a.stateOf(positions[l.at/rowSize])
	}
}

func (a *automaton) move(from state, r rune) state {
	if r < utf8.RuneSelf && a.moves[from+state(r)] != unknown {
		return a.moves[from+state(r)]
	}
	if to, known := a.wideMoves[wideMove{from, r}]; known {
		return to
	}
	to := a.step(a.positions[from/rowSize], r)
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
