// Package longtext keeps a text of megabytes in pages, in a log of its own.
//
// A fan-out's output joins those of all its items, and is often its team's and its run's too.
// In their entries it would be stored three times, and copied whole several times at each.
package longtext

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// pageSize is the most that an entry holds. A text of one page is not long.
const pageSize = 256 << 10

// IsLong reports whether a text should be given to [Save].
func IsLong(text string) bool { return len(text) > pageSize }

// Save stores a text with a run, and returns the name of its log. That comes from the text, so
// one that is saved again is stored once, and a save that was cut short goes on where it stopped.
func Save(ctx context.Context, store memory.Store, run, text string) (string, error) {
	sum := sha256.New()
	buffer := make([]byte, pageSize)
	for _, page := range pages(text) {
		sum.Write(buffer[:copy(buffer, page)])
	}
	log := logid.Bookkeeping(memory.LogID{Run: run}, fmt.Sprintf("text-%x", sum.Sum(nil)))
	saved, err := countPages(ctx, store, log)
	if err != nil {
		return "", err
	}
	for pos, page := range pages(text) {
		if pos < saved {
			continue
		}
		err := store.Append(ctx, log, memory.Entry{Pos: pos, Kind: memory.KindRecord, Time: time.Now(), Full: page})
		if err != nil && !errors.Is(err, memory.ErrConflict) { // another writer has saved the same page
			return "", &memory.WriteError{Log: log, Err: err}
		}
	}
	return log.Agent, nil
}

// pages yields a text in parts that divide no character, with their numbers from 0.
func pages(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for n, rest := 0, text; rest != ""; n++ {
			end := min(pageSize, len(rest))
			for end < len(rest) && end > pageSize-utf8.UTFMax && !utf8.RuneStart(rest[end]) {
				end--
			}
			if !yield(n, rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

func countPages(ctx context.Context, store memory.Store, log memory.LogID) (int, error) {
	last, err := memory.Last(ctx, store, log, "")
	if last == nil {
		return 0, err
	}
	return last.Pos + 1, err
}

// Read returns the text that is saved under a name or, if there is no name, the short one.
func Read(ctx context.Context, store memory.Store, run, name, short string) (string, error) {
	if name == "" {
		return short, nil
	}
	log := memory.LogID{Run: run, Agent: name}
	count, err := countPages(ctx, store, log)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	text.Grow(count * pageSize)
	for pos := range max(count, 1) { // every text has a page
		page, err := memory.At(ctx, store, log, pos)
		if err != nil {
			return "", err
		}
		if page == nil {
			return "", fmt.Errorf("%w: a page of the output in %s is missing", memory.ErrFormat, name)
		}
		text.WriteString(page.Full)
	}
	return text.String(), nil
}

// Whole returns an outcome from a run's store with its output, however long that is.
func Whole(ctx context.Context, store memory.Store, run string, stored *memory.Outcome) (_ *memory.Outcome, err error) {
	if stored.OutputIn == "" {
		return stored, nil
	}
	whole := *stored
	whole.OutputIn = ""
	whole.Output, err = Read(ctx, store, run, stored.OutputIn, "")
	return &whole, err
}
