package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/agentteam/agentteam/bench/internal/work"
)

// The comparisons here have no peer.

func (b *bench) off(ctx context.Context, runs int) (findings, error) {
	all, err := b.interleave(ctx, runs,
		b.worker(ourWorker, unmanaged(b.job(work.Steps)), "off"), b.worker(ourWorker, unmanaged(b.job(work.Bare)), ""))
	if err != nil {
		return findings{}, err
	}
	const against = "a bare loop"
	return findings{
		lines: []line{
			{work: "A step under `off`, CPU", against: against, unit: "µs", ours: perStep(all[0], b.steps), theirs: perStep(all[1], b.steps), atMost: 10.5},
			{work: "A run under `off`, peak memory", against: against, unit: "MB", ours: all[0].megabytes(), theirs: all[1].megabytes()},
		},
		note: "the work of `step`. The bare loop calls the model, decodes the arguments, calls the tool and appends; " +
			"the difference is the whole runtime, with its log and its checks.",
	}, nil
}

// onNewStore gives job a store, and returns the side that does the job with that store empty.
func (b *bench) onNewStore(program string, job *work.Job, profile string) side {
	folder := filepath.Join(b.scratch, fmt.Sprintf("store-%s-%d-%d", job.Kind, job.Agents, job.Steps))
	job.Store = filepath.Join(folder, "runs.db")
	worker := b.worker(program, *job, profile)
	return side{profile: profile, once: func(ctx context.Context, profile string) (work.Report, error) {
		if err := os.RemoveAll(folder); err != nil {
			return work.Report{}, err
		}
		return worker.once(ctx, profile)
	}}
}

func (b *bench) longRuns(ctx context.Context, runs int) (findings, error) {
	short, long := b.job(work.Durable), b.job(work.Durable)
	short.Steps, long.Steps = b.shortRun, b.longRun
	sides := []side{b.onNewStore(ourWorker, &short, "sqlite"), b.onNewStore(ourWorker, &long, "")}
	if b.earlier != "" {
		sides = append(sides, b.onNewStore(filepath.Join(b.earlier, "bench", ourWorker), &short, ""))
	}
	all, err := b.interleave(ctx, runs, sides...)
	if err != nil {
		return findings{}, err
	}
	step := line{work: "A step on SQLite, every commit flushed, CPU", unit: "µs", ours: perStep(all[0], b.shortRun)}
	if b.earlier != "" {
		step.against, step.theirs, step.atMost = "the earlier version", perStep(all[2], b.shortRun), 0.5
	}

	const resumes = 5
	long.Kind = work.Resume
	resumed, err := b.interleave(ctx, resumes, side{profile: "resume", once: func(ctx context.Context, profile string) (work.Report, error) {
		long.Steps++
		long.Profile = profile
		return b.perform(ctx, ourWorker, long)
	}})
	if err != nil {
		return findings{}, err
	}
	title := thousands(b.longRun) + " steps on SQLite, "
	against := thousands(b.shortRun) + " steps"
	return findings{
		lines: []line{
			step,
			{work: title + "peak memory", against: against, unit: "MB", ours: all[1].megabytes(), theirs: all[0].megabytes(), atMost: 1.5},
			{work: title + "CPU of a step", against: against, unit: "µs", ours: perStep(all[1], b.longRun), theirs: perStep(all[0], b.shortRun)},
			{work: title + "time to resume", unit: "ms", ours: resumed[0].wall(time.Millisecond), atMost: 1000},
		},
		note: fmt.Sprintf("the work of `step`, going round the text again as needed. To resume is to open the store in a new process and "+
			"finish one more step: wall time, of which %s ms is CPU, with the file in the system's cache, over %d resumes.",
			number(resumed[0].cpu(time.Millisecond)), resumes),
	}, nil
}

func (b *bench) fanOut(ctx context.Context, runs int) (findings, error) {
	few, many := b.job(work.Items), b.job(work.Items)
	few.Agents, few.Page = b.fewItems, 100
	many.Agents, many.Page = b.manyItems, 100
	all, err := b.interleave(ctx, runs, b.onNewStore(ourWorker, &few, ""), b.onNewStore(ourWorker, &many, "items"))
	if err != nil {
		return findings{}, err
	}
	return findings{
		lines: []line{{
			work: thousands(b.manyItems) + " items on SQLite, peak memory", against: thousands(b.fewItems) + " items", unit: "MB",
			ours: all[1].megabytes(), theirs: all[0].megabytes(), atMost: 2,
		}},
		note: "one member runs over a list of 100-byte items, at the default concurrency, and answers each in one call with the item itself.",
	}, nil
}

func (b *bench) start(ctx context.Context, runs int) (findings, error) {
	program, err := b.build(ctx, teamrun)
	if err != nil {
		return findings{}, err
	}
	binary, err := os.Stat(program)
	if err != nil {
		return findings{}, err
	}
	command := func(argument string) side {
		return side{once: func(ctx context.Context, _ string) (work.Report, error) {
			output, report, err := execute(ctx, nil, program, argument)
			if err == nil && len(bytes.TrimSpace(output)) == 0 {
				err = fmt.Errorf("teamrun %s printed nothing", argument)
			}
			return report, err
		}}
	}
	all, err := b.interleave(ctx, runs, command("--help"), command("list"))
	if err != nil {
		return findings{}, err
	}
	return findings{
		lines: []line{
			{work: "The `teamrun` binary", unit: "MB", ours: float64(binary.Size()) / 1e6, atMost: 80},
			{work: "`teamrun --help`", unit: "ms", ours: all[0].wall(time.Millisecond), atMost: 50},
			{work: "`teamrun list`", unit: "ms", ours: all[1].wall(time.Millisecond), atMost: 50},
		},
		note: fmt.Sprintf("wall time of the whole process, which a busy machine inflates. Their CPU times are %s ms and %s ms.",
			number(all[0].cpu(time.Millisecond)), number(all[1].cpu(time.Millisecond))),
	}, nil
}
