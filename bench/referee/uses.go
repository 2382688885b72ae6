package main

import (
	"encoding/json"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
)

const (
	phraseWords = 6 // a phrase is this many words in a row
	minPhrases  = 6 // a step that shares fewer with a result does not use it
	maxRereads  = 4 // for one step
)

// A phrase is a hash of words in a row. Case, spacing, punctuation and line numbers
// are left out, so that escaping and indentation do not matter.
type phrase uint64

type phrases map[phrase]bool

// A use is a step's borrowing from one earlier result: the lines that an edit
// replaces, or the findings that an answer repeats.
type use []phrase

var (
	phraseSeed = maphash.MakeSeed()
	phraseWord = regexp.MustCompile(`\p{Han}|[\p{Latin}\p{Cyrillic}_][\p{Latin}\p{Cyrillic}\d_]*|\d+(?:[.,]\d+)*`)
	notWords   = regexp.MustCompile(`(?m)^[ \t]*\d+[:\t |]|\\+[nrt]`)
)

func phrasesOf(text string) phrases {
	words := phraseWord.FindAllString(strings.ToLower(notWords.ReplaceAllString(text, " ")), -1)
	all := phrases{}
	for i := 0; i+phraseWords <= len(words); i++ {
		all[phrase(maphash.String(phraseSeed, strings.Join(words[i:i+phraseWords], " ")))] = true
	}
	return all
}

// findUses notes what each step, and the answer, borrows from earlier results and
// from the model's own earlier calls. What the task holds is not borrowed.
func (sc *script) findUses() {
	type place struct {
		step int // -1 for the task
		own  bool
	}
	origin := map[phrase]place{}
	meet := func(all phrases, at place) {
		for p := range all {
			if _, met := origin[p]; !met {
				origin[p] = at
			}
		}
	}
	note := func(st *step, now int) {
		said, from := phrasesOf(st.text+"\n"+jsonValues(st.input)), map[place]use{}
		meet(said, place{now, true})
		for p := range said {
			from[origin[p]] = append(from[origin[p]], p)
		}
		st.uses, st.ownUses, st.shows = nil, nil, phrasesOf(st.result)
		for at, u := range from {
			switch {
			case at.step < 0 || at.step == now || len(u) < minPhrases:
			case at.own:
				st.ownUses = append(st.ownUses, u)
			default:
				st.uses = append(st.uses, u)
			}
		}
		meet(st.shows, place{now, false})
	}
	meet(phrasesOf(sc.system+"\n"+sc.task), place{step: -1})
	for i := range sc.steps {
		note(&sc.steps[i], i)
	}
	note(&sc.answer, len(sc.steps))
}

// unserved returns what a request lacks of each use of which it shows under three quarters.
func (m *match) unserved(req *request, uses []use) (lacking []use) {
	if len(uses) == 0 {
		return nil
	}
	var shown []phrases
	for _, msg := range req.Messages {
		shown = append(shown, m.readable(msg))
	}
	for _, u := range uses {
		absent := slices.DeleteFunc(slices.Clone(u), func(p phrase) bool {
			return slices.ContainsFunc(shown, func(in phrases) bool { return in[p] })
		})
		if 4*len(absent) > len(u) {
			lacking = append(lacking, absent)
		}
	}
	return lacking
}

func (m *match) readable(msg message) phrases {
	key := msg.text()
	if m.read[key] == nil {
		texts := []string{string(msg.Content)}
		for _, c := range msg.ToolCalls {
			var args struct{ Input string }
			_ = json.Unmarshal([]byte(c.Function.Arguments), &args)
			texts = append(texts, jsonValues(args.Input))
		}
		m.read[key] = phrasesOf(strings.Join(texts, "\n"))
	}
	return m.read[key]
}

// source returns the earlier step whose result holds most of what is lacking, the
// shortest such, and not one that was tried already; or -1.
func (sc *script) source(before int, lacking []use, tried map[int]bool) int {
	best, most, wanted := -1, 0, slices.Concat(lacking...)
	for i, st := range sc.steps[:before] {
		n := 0
		for _, p := range wanted {
			if st.shows[p] {
				n++
			}
		}
		if n > 0 && !tried[i] && (n > most || n == most && len(st.result) <= len(sc.steps[best].result)) {
			best, most = i, n
		}
	}
	return best
}
