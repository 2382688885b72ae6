// Referee scores how an agent runtime manages its context. It plays the model's
// side of recorded runs behind a strict Chat Completions endpoint on loopback,
// starts the runtime's driver once per run, and prints what the requests cost
// and what they still showed. README.md defines the protocol and the figures.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/agentteam/agentteam/bench/internal/rusage"
)

type settings struct {
	window   int  // tokens the endpoint accepts, prompt and reply together
	claim    int  // window the driver is told
	faults   int  // every n-th request fails once; 0 for none
	names    bool // summaries list identifiers instead of prose
	noReread bool // the model never re-reads
	verbose  bool
	dump     string // folder for every request
}

func main() {
	var set settings
	runs := flag.String("runs", "", "glob of recorded runs")
	chain := flag.Bool("chain", false, "play all runs as one long session")
	limit := flag.Duration("timeout", 10*time.Minute, "time allowed for one session")
	flag.IntVar(&set.window, "window", 128000, "the real context window")
	flag.IntVar(&set.claim, "claim", 0, "the window the driver is told (default: the real one)")
	flag.IntVar(&set.faults, "faults", 0, "fail every n-th request: 429, 500, cut reply, in turn")
	flag.BoolVar(&set.names, "names", false, "answer side calls with the newest identifiers, a summariser's best case")
	flag.BoolVar(&set.noReread, "no-reread", false, "go on even when a step uses text that the prompt no longer shows")
	flag.StringVar(&set.dump, "dump", "", "write each step's first request to DIR/RUN/STEP.json")
	flag.BoolVar(&set.verbose, "v", false, "print a score per session, and the driver's output")
	flag.Parse()
	if set.claim == 0 {
		set.claim = set.window
	}
	files, _ := filepath.Glob(*runs)
	if len(files) == 0 || flag.NArg() == 0 {
		log.Fatal("usage: referee -runs GLOB [flags] DRIVER [ARG...]")
	}
	scripts, err := loadScripts(files, *chain)
	if err != nil {
		log.Fatal(err)
	}

	out := json.NewEncoder(os.Stdout)
	var total score
	for _, sc := range scripts {
		s := play(sc, set, *limit, flag.Args())
		if set.verbose {
			fmt.Fprintf(os.Stderr, "%s: %+v\n", sc.name, s.report())
		}
		total.add(s)
	}
	if err := out.Encode(total.report()); err != nil {
		log.Fatal(err)
	}
}

// play runs the driver against one script.
func play(sc *script, set settings, limit time.Duration, driver []string) score {
	m := newMatch(sc, set)
	srv := httptest.NewServer(m.routes())
	ctx, cancel := context.WithTimeout(context.Background(), limit)

	cmd := exec.CommandContext(ctx, driver[0], driver[1:]...)
	cmd.Env = append(os.Environ(),
		"REFEREE_URL="+srv.URL, "OPENAI_BASE_URL="+srv.URL+"/v1", "OPENAI_API_KEY=referee")
	if set.verbose {
		cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	}
	err := cmd.Run()
	cancel()
	srv.Close()
	if cmd.ProcessState == nil {
		log.Fatal(err)
	}

	s := m.score
	s.Sessions, s.Steps = 1, len(sc.steps)
	if err == nil && m.answered {
		s.Finished = 1
	}
	usage := rusage.Of(cmd.ProcessState)
	s.cpu, s.PeakMB = usage.CPU, int(usage.Peak>>20)
	return s
}
