// Wide times each feature through Go and through the teamrun binary, on a small input, a
// usual one and ten times that, and prints a table in Markdown. From the repository's root:
//
//	go run -C bench ./wide [-only NAME,...] [-size N] [-profile DIR]
//
// Both sides do the same job: one team file, a store on SQLite and a model over HTTP. Each
// measurement is the whole of one process. The model and the clients of a server are in this
// process, so they cost neither side anything, and they check that the work was done. All
// text is from Go's own source tree.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/agentteam/agentteam/bench/internal/rusage"
)

// roles are what the benchmark starts its own program as, by the first argument.
var roles = map[string]func(ctx context.Context, args []string) error{meterRole: meter, goRole: throughGo}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		return roles[os.Args[1]](ctx, os.Args[2:])
	}
	var names []string
	for _, f := range features {
		names = append(names, f.name)
	}
	only := flag.String("only", strings.Join(names, ","), "the `features` to time")
	profiles := flag.String("profile", "", "write profiles of the side in Go to this `folder`, which raises its figures")
	size := flag.Int("size", 0, "time this size, and not the three of each feature")
	flag.Parse()
	var chosen []feature
	for name := range strings.SplitSeq(*only, ",") {
		at := slices.Index(names, name)
		if at < 0 {
			return fmt.Errorf("there is no feature %q; choose from %s", name, strings.Join(names, ", "))
		}
		f := features[at]
		if *size > 0 {
			f.sizes = []int{*size}
		}
		chosen = append(chosen, f)
	}
	return (&bench{profiles: *profiles}).report(ctx, os.Stdout, chosen)
}

// A bench is one run of the benchmark.
type bench struct {
	profiles string
	scratch  string
	self     string // this program
	teamrun  string
	source   *source
}

// report prints a row for each size of each feature. One that fails does not stop the others.
func (b *bench) report(ctx context.Context, out io.Writer, chosen []feature) (err error) {
	b.scratch, err = os.MkdirTemp("", "agentteam-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch) //nolint:errcheck // the figures stand
	if err := b.setUp(ctx); err != nil {
		return err
	}
	fmt.Fprintln(out, "| Feature | Input | CPU in Go | CPU in `teamrun` | Peak in Go | Peak in `teamrun` |\n|---|---|---|---|---|---|")
	var failures []error
	for _, f := range chosen {
		for _, size := range f.sizes {
			inGo, inTeamrun, err := b.compare(ctx, f, size)
			if err != nil {
				failures = append(failures, fmt.Errorf("%s at %d: %w", f.name, size, err))
				break
			}
			fmt.Fprintf(out, "| %s | %s | %.2f s | %.2f s | %d MB | %d MB |\n", f.name, fmt.Sprintf(f.input, size),
				inGo.CPU.Seconds(), inTeamrun.CPU.Seconds(), inGo.Peak/megabyte, inTeamrun.Peak/megabyte)
		}
	}
	return errors.Join(failures...)
}

func (b *bench) setUp(ctx context.Context) (err error) {
	b.teamrun = filepath.Join(b.scratch, "teamrun")
	output, err := exec.CommandContext(ctx, "go", "build", "-C", "../cmd/teamrun", "-o", b.teamrun).CombinedOutput()
	if err != nil {
		return fmt.Errorf("building teamrun: %w: %s", err, output)
	}
	b.self, err = os.Executable()
	if err != nil {
		return err
	}
	b.source, err = readSource(ctx)
	if err != nil || b.profiles == "" {
		return err
	}
	b.profiles, err = filepath.Abs(b.profiles)
	return errors.Join(err, os.MkdirAll(b.profiles, 0o755))
}

// patience ends a measurement that hangs.
const patience = 10 * time.Minute

// compare prepares a feature's input once, and times each side on a copy of it.
func (b *bench) compare(ctx context.Context, f feature, size int) (inGo, inTeamrun rusage.Usage, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	folder := filepath.Join(b.scratch, f.name)
	defer os.RemoveAll(folder) //nolint:errcheck // the figures stand

	input := &trial{bench: b, size: size, folder: filepath.Join(folder, "input")}
	err = os.MkdirAll(input.folder, 0o755)
	if err == nil && f.prepare != nil {
		err = f.prepare(ctx, input)
	}
	sides := []*trial{
		{bench: b, size: size, folder: filepath.Join(folder, "go")},
		{bench: b, size: size, folder: filepath.Join(folder, "teamrun"), throughTeamrun: true},
	}
	if b.profiles != "" {
		sides[0].profile = filepath.Join(b.profiles, fmt.Sprint(f.name, "-", size))
	}
	for _, side := range sides {
		if err == nil {
			err = os.CopyFS(side.folder, os.DirFS(input.folder))
		}
		if err == nil {
			err = f.timed(ctx, side)
		}
	}
	return sides[0].usage, sides[1].usage, err
}
