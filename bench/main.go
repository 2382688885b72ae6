// Bench measures agentteam beside its fastest peers, and prints the ratios and
// their targets as Markdown. Run it from the repository's root:
//
//	go run -C bench . [-only NAME] [-runs N] [-profile DIR] [-recorded DIR] [-earlier DIR]
//	go run -C bench . -referee -recorded DIR [-python-peers] [-only TEXT]
//
// Each measurement is a process of its own, and the sides take turns. Both play
// one script, in internal/work, which checks that the work was done.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A bench is one run of the benchmark.
type bench struct {
	sizes
	runs     int
	recorded string // the folder of recorded runs, which may be missing
	earlier  string // a checkout of an earlier version, which may be missing
	profiles string
	scratch  string

	text, source string // the corpus's file, and where its text is from
	built        map[string]string
}

// errSkipped marks a comparison that this machine lacks something for.
var errSkipped = errors.New("skipped")

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	b := &bench{sizes: fullSize, built: map[string]string{}}
	only := flag.String("only", "", "only these, with commas between: "+strings.Join(names(), ", ")+
		";\nwith -referee, only the lines that contain this text")
	referee := flag.Bool("referee", false, "print the referee's scores instead")
	pythonPeers := flag.Bool("python-peers", false, "with -referee, also install and score the peers in Python")
	flag.IntVar(&b.runs, "runs", 0, "runs of each measurement (default 5, and fewer of the long ones)")
	flag.StringVar(&b.profiles, "profile", "", "write CPU and heap profiles of our side to this `folder`, from one more run")
	flag.StringVar(&b.recorded, "recorded", "", "the `folder` of recorded runs, which the referee plays")
	flag.StringVar(&b.earlier, "earlier", "", "the `folder` of a checkout of an earlier version, with which a step on SQLite is compared")
	flag.Parse()
	if flag.NArg() > 0 || b.runs < 0 {
		return errors.New("bench takes no arguments, and -runs must be positive; see -help")
	}
	if b.profiles != "" {
		if err := os.MkdirAll(b.profiles, 0o755); err != nil {
			return err
		}
	}
	if b.scratch, err = os.MkdirTemp("", "agentteam-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if *referee {
		return b.scoreboard(ctx, os.Stdout, *only, *pythonPeers)
	}
	return b.compare(ctx, os.Stdout, strings.FieldsFunc(*only, func(r rune) bool { return r == ',' }))
}

// compare prints the table of the named comparisons, or of all. One that fails does not stop the others.
func (b *bench) compare(ctx context.Context, out io.Writer, only []string) error {
	for _, name := range only {
		if !slices.Contains(names(), name) {
			return fmt.Errorf("there is no comparison %q; choose from %s", name, strings.Join(names(), ", "))
		}
	}
	if err := b.writeCorpus(ctx); err != nil {
		return err
	}
	var lines []line
	var notes []string
	var failures error
	for _, c := range comparisons {
		if len(only) > 0 && !slices.Contains(only, c.name) {
			continue
		}
		log.Printf("measuring %s", c.name)
		runs := c.runs
		if b.runs > 0 {
			runs = b.runs
		}
		found, err := c.measure(b, ctx, runs)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errSkipped):
			found.note = err.Error()
		case err != nil:
			found.note = "FAILED"
			failures = errors.Join(failures, fmt.Errorf("%s: %w", c.name, err))
		default:
			found.note += fmt.Sprintf(" Runs: %d.", runs)
		}
		lines = append(lines, found.lines...)
		notes = append(notes, fmt.Sprintf("- `%s`: %s\n", c.name, found.note))
	}

	fmt.Fprintf(out, "%s\nText: %s. Figures are medians.\n\n", hardware(ctx), b.source)
	printHeader(out, "Work", "Ours", "Against", "Theirs", "Ratio", "Target", "Met")
	for _, l := range lines {
		printRow(out, l.cells()...)
	}
	fmt.Fprint(out, "\n", strings.Join(notes, ""))
	return failures
}

func hardware(ctx context.Context) string {
	var processor string
	if info, err := os.ReadFile("/proc/cpuinfo"); err == nil {
		_, processor, _ = strings.Cut(string(info), "model name")
		processor, _, _ = strings.Cut(strings.TrimLeft(processor, "\t :"), "\n")
	} else if brand, _, err := execute(ctx, nil, "sysctl", "-n", "machdep.cpu.brand_string"); err == nil {
		processor = strings.TrimSpace(string(brand))
	}
	return fmt.Sprintf("Hardware: %s, %d cores, %s/%s, %s.",
		cmp.Or(processor, "an unnamed processor"), runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// recordedRuns returns the files of the recorded runs, if there are any.
func (b *bench) recordedRuns() []string {
	if b.recorded == "" {
		return nil
	}
	files, _ := filepath.Glob(filepath.Join(b.recorded, "*.json")) // a folder that makes a bad pattern has none
	return files
}
