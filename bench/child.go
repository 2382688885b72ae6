package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/agentteam/agentteam/bench/internal/rusage"
	"github.com/agentteam/agentteam/bench/internal/work"
)

// The programs, by folder. Each side is linked alone, so that neither pays for the other's packages.
const (
	ourWorker      = "ours"
	einoWorker     = "peers/eino-work"
	refereeProgram = "referee"
	ourDriver      = "referee-driver"
	einoDriver     = "peers/eino"
	teamrun        = "../cmd/teamrun"
)

// patience ends a child that hangs.
const patience = time.Hour

// execute runs a program, and returns its output and the cost of the whole process.
func execute(ctx context.Context, env []string, program string, args ...string) ([]byte, work.Report, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &complaints
	began := time.Now()
	output, err := cmd.Output()
	if err != nil {
		return nil, work.Report{}, fmt.Errorf("%s: %w: %s", filepath.Base(program), err, bytes.TrimSpace(complaints.Bytes()))
	}
	return output, work.Report{Wall: time.Since(began), CPU: rusage.Of(cmd.ProcessState).CPU}, nil
}

// executeJSON runs a program that prints a T.
func executeJSON[T any](ctx context.Context, env []string, program string, args ...string) (printed T, err error) {
	output, _, err := execute(ctx, env, program, args...)
	if err == nil {
		err = json.Unmarshal(output, &printed)
	}
	return printed, err
}

// build compiles the program in a folder, once, and returns its path.
func (b *bench) build(ctx context.Context, folder string) (string, error) {
	if b.built[folder] == "" {
		path := filepath.Join(b.scratch, fmt.Sprint(filepath.Base(folder), "-", len(b.built)))
		if _, _, err := execute(ctx, nil, "go", "build", "-C", folder, "-o", path, "."); err != nil {
			return "", err
		}
		b.built[folder] = path
	}
	return b.built[folder], nil
}

// A side is one party to a comparison.
type side struct {
	// once makes one measurement. Unless profile is empty, it starts the names of the profiles to write.
	once func(ctx context.Context, profile string) (work.Report, error)
	// profile names the side's profiles; a side without it has none.
	profile string
}

// worker returns the side on which a program does a job.
func (b *bench) worker(folder string, job work.Job, profile string) side {
	return side{profile: profile, once: func(ctx context.Context, profile string) (work.Report, error) {
		job.Profile = profile
		return b.perform(ctx, folder, job)
	}}
}

func (b *bench) perform(ctx context.Context, folder string, job work.Job) (work.Report, error) {
	program, err := b.build(ctx, folder)
	if err != nil {
		return work.Report{}, err
	}
	encoded, err := json.Marshal(job)
	if err != nil {
		return work.Report{}, err
	}
	return executeJSON[work.Report](ctx, nil, program, string(encoded))
}

// interleave measures the sides in turn, with a different one first in each
// round. Profiles come from a further run, since they change the figures.
func (b *bench) interleave(ctx context.Context, runs int, sides ...side) ([]samples, error) {
	all := make([]samples, len(sides))
	for round := range runs {
		for turn := range sides {
			i := (round + turn) % len(sides)
			report, err := sides[i].once(ctx, "")
			if err != nil {
				return nil, err
			}
			all[i] = append(all[i], report)
		}
	}
	for _, s := range sides {
		if b.profiles != "" && s.profile != "" {
			if _, err := s.once(ctx, filepath.Join(b.profiles, s.profile)); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}
