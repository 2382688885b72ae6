package sqlite_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
)

// childPath turns the test binary into a writer to that store.
const childPath = "SQLITE_TEST_CHILD_PATH"

// writeUntilKilled locks a run, appends pairs of entries to it, and prints the
// length of the log after each.
func writeUntilKilled(path, run string) {
	ctx := context.Background()
	store, err := sqlite.Open(ctx, path)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := store.Lock(ctx, run); err != nil {
		log.Fatal(err)
	}
	id, text := memory.LogID{Run: run}, strings.Repeat("x", 5000)
	for pos := 0; ; pos += 2 {
		if err := store.Append(ctx, id, said(pos, text), said(pos+1, text)); err != nil {
			log.Fatal(err)
		}
		fmt.Println(pos + 2)
	}
}

type child struct {
	*exec.Cmd
	run          string
	lines        *bufio.Scanner
	acknowledged int
}

func startChild(t *testing.T, path, run string) *child {
	cmd := exec.CommandContext(t.Context(), os.Args[0], run)
	cmd.Env, cmd.Stderr = append(os.Environ(), childPath+"="+path), os.Stderr
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	return &child{Cmd: cmd, run: run, lines: bufio.NewScanner(out)}
}

// follow reads acknowledgements up to a length, or to the end if it is negative.
func (c *child) follow(length int) {
	for (length < 0 || c.acknowledged < length) && c.lines.Scan() {
		c.acknowledged, _ = strconv.Atoi(c.lines.Text())
	}
}

func TestKilledProcessesLoseNothingAndFreeTheirRuns(t *testing.T) {
	path := newPath(t)
	for round := range 3 {
		children := []*child{startChild(t, path, fmt.Sprint("a", round)), startChild(t, path, fmt.Sprint("b", round))}
		store := open(t, path)
		for _, c := range children {
			c.follow(10 + 14*round)
			if _, err := store.Lock(t.Context(), c.run); !errors.Is(err, memory.ErrBusy) {
				t.Fatalf("Lock of a living process's run: %v, want ErrBusy", err)
			}
		}
		must(t, store.Close())
		for _, c := range children {
			must(t, c.Process.Kill())
			c.follow(-1)
			_ = c.Wait() // reports the kill
		}

		store = open(t, path)
		for _, c := range children {
			entries, err := store.Read(t.Context(), memory.LogID{Run: c.run}, memory.Query{})
			if err != nil || len(entries) < c.acknowledged || len(entries)%2 != 0 {
				t.Fatalf("%d entries are left of %d acknowledged in pairs; error %v", len(entries), c.acknowledged, err)
			}
			_, err = store.Lock(t.Context(), c.run)
			must(t, err)
		}
		must(t, store.Close())
	}
}
