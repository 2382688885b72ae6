// Recall measures how much of the evidence for a question the recall tool shows
// in its first 4,000 bytes, given the question as its query:
//
//	go run -C bench ./recall [-store memory|sqlite|postgres://…] [-runs N] FILE
//
// FILE is a JSON array of conversations. Each has "turns", which are strings, and
// "questions", each with its "question" and the indexes of the turns that are its
// "evidence". A turn counts as shown only if all of it is. With -runs, each conversation
// is spread over that many runs of one scope, and the questions are asked in another.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/agentteam/agentteam/bench/internal/stores"
)

const shownBytes = 4000

type conversation struct {
	Turns     []string
	Questions []question
}

type question struct {
	Question string
	Evidence []int
}

func main() {
	log.SetFlags(0)
	store := flag.String("store", "memory", stores.Usage)
	runs := flag.Int("runs", 0, "spread each conversation over this many runs of a scope, and not one session")
	flag.Parse()
	if flag.NArg() != 1 || *runs < 0 {
		log.Fatal("usage: recall [-store STORE] [-runs N] FILE")
	}
	if err := run(context.Background(), *store, *runs, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, storeName string, runs int, path string) (err error) {
	conversations, err := load(path)
	if err != nil {
		return err
	}
	store, closeStore, err := stores.Open(ctx, storeName)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeStore()) }()

	fmt.Println("| The turns are logged as | Mean of the questions | Share of all evidence | Mean in each conversation |\n|---|---|---|---|")
	for _, l := range layouts {
		var all tally
		var each []string
		for _, c := range conversations {
			results, err := ask(ctx, store, l, runs, c)
			if err != nil {
				return err
			}
			var one tally
			for i, result := range results {
				one.add(c, c.Questions[i], result)
				all.add(c, c.Questions[i], result)
			}
			each = append(each, fmt.Sprintf("%.3f", one.mean()))
		}
		fmt.Printf("| %s | %.3f | %.3f | %s |\n", l.name, all.mean(), float64(all.shown)/float64(all.evidence), strings.Join(each, " "))
	}
	return nil
}

func load(path string) ([]conversation, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var conversations []conversation
	if err := json.Unmarshal(data, &conversations); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, c := range conversations {
		for _, q := range c.Questions {
			for _, turn := range q.Evidence {
				if turn < 0 || turn >= len(c.Turns) {
					return nil, fmt.Errorf("%s: there is no turn %d, which is evidence for %q", path, turn, q.Question)
				}
			}
		}
	}
	return conversations, nil
}

// A tally counts the evidence that results showed.
type tally struct {
	questions, evidence, shown int
	shares                     float64
}

func (t *tally) add(c conversation, q question, result string) {
	if len(q.Evidence) == 0 {
		return
	}
	shown := 0
	for _, turn := range q.Evidence {
		if strings.Contains(result[:min(len(result), shownBytes)], strings.TrimSpace(c.Turns[turn])) {
			shown++
		}
	}
	t.questions++
	t.evidence += len(q.Evidence)
	t.shown += shown
	t.shares += float64(shown) / float64(len(q.Evidence))
}

func (t *tally) mean() float64 { return t.shares / float64(t.questions) }
