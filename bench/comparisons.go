package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"time"

	"github.com/agentteam/agentteam/bench/internal/work"
	"github.com/agentteam/agentteam/llm/tokens"
)

// sizes say how much work each comparison is.
type sizes struct {
	textBytes           int
	window, steps       int
	history, requests   int
	agents              int
	latency             time.Duration
	shortRun, longRun   int
	fewItems, manyItems int
}

var fullSize = sizes{
	textBytes: 4_000_000,
	window:    128_000, steps: 1000,
	history: 100_000, requests: 200,
	agents: 10_000, latency: 500 * time.Millisecond,
	shortRun: 5000, longRun: 50_000,
	fewItems: 3000, manyItems: 30_000,
}

// findings are a comparison's lines in the table, and its method.
type findings struct {
	lines []line
	note  string
}

var comparisons = []struct {
	name    string
	runs    int
	measure func(b *bench, ctx context.Context, runs int) (findings, error)
}{
	{"count", 5, (*bench).count},
	{"step", 15, (*bench).step},
	{"http", 9, (*bench).overHTTP},
	{"agents", 3, (*bench).liveAgents},
	{"chain", 3, (*bench).chain},
	{"off", 15, (*bench).off},
	{"sqlite", 3, (*bench).longRuns},
	{"items", 3, (*bench).fanOut},
	{"start", 15, (*bench).start},
}

func names() (all []string) {
	for _, c := range comparisons {
		all = append(all, c.name)
	}
	return all
}

// Eino is measured doing the same work as we do, and also doing less.
const (
	einoCounting = "eino, exact counts"
	einoPlain    = "eino, no counting"
)

// job returns one agent's usual job.
func (b *bench) job(kind string) work.Job {
	return work.Job{Kind: kind, Text: b.text, Agents: 1, Steps: b.steps, Page: work.FullPage, Window: b.window}
}

func unmanaged(job work.Job) work.Job {
	job.Unmanaged = true
	return job
}

// perStep returns the microseconds of CPU in each of n steps.
func perStep(s samples, n int) float64 { return s.cpu(time.Microsecond) / float64(n) }

func (b *bench) count(ctx context.Context, runs int) (findings, error) {
	python, env, err := tiktoken.install(ctx)
	if err != nil {
		return findings{}, err
	}
	peer := side{once: func(ctx context.Context, _ string) (work.Report, error) {
		return executeJSON[work.Report](ctx, env, python, tiktoken.script, b.text)
	}}
	all, err := b.interleave(ctx, runs, b.worker(ourWorker, b.job(work.Count), "count"), peer)
	if err != nil {
		return findings{}, err
	}
	ours, theirs := all[0], all[1]
	for i := range runs {
		if ours[i].Tokens != theirs[i].Tokens {
			return findings{}, fmt.Errorf("we count %d tokens, and tiktoken %d", ours[i].Tokens, theirs[i].Tokens)
		}
	}
	megabytes := float64(b.textBytes) / 1e6
	return findings{
		lines: []line{{
			work: fmt.Sprintf("Count %g MB, o200k, cold", megabytes), against: "OpenAI's tiktoken", unit: "MB/s", atLeast: 3,
			ours: megabytes / ours.cpu(time.Second), theirs: megabytes / theirs.cpu(time.Second),
		}},
		note: fmt.Sprintf("one call in a new process, by CPU time, after the vocabulary has loaded. Both count %s tokens; the peer is %s. "+
			"With start-up and the vocabulary, the processes take %s ms and %s ms.",
			thousands(ours[0].Tokens), tiktoken.requirement, number(ours.totalCPU(time.Millisecond)), number(theirs.totalCPU(time.Millisecond))),
	}, nil
}

func (b *bench) step(ctx context.Context, runs int) (findings, error) {
	job := b.job(work.Steps)
	silent := job
	silent.Silent = true
	all, err := b.interleave(ctx, runs,
		b.worker(ourWorker, job, "step"), b.worker(einoWorker, job, ""), b.worker(einoWorker, unmanaged(job), ""), b.worker(ourWorker, silent, ""))
	if err != nil {
		return findings{}, err
	}
	title, ours := "A step in process, CPU", perStep(all[0], b.steps)
	return findings{
		lines: []line{
			{work: title, against: einoCounting, unit: "µs", ours: ours, theirs: perStep(all[1], b.steps), atMost: 0.1},
			{work: title, against: einoPlain, unit: "µs", ours: ours, theirs: perStep(all[2], b.steps)},
			{work: "The same, if the model reports no usage", against: einoCounting, unit: "µs", ours: perStep(all[3], b.steps), theirs: perStep(all[1], b.steps)},
		},
		note: fmt.Sprintf("%s steps with distinct 2 KB results and a window of %s, after the vocabulary has loaded. "+
			"We have the default context settings, and asked for %d summaries; we count every result only if the model reports no usage. "+
			"With exact counts, eino summarises at 80%% of the window, "+
			"%d times here, and counts each message once with tiktoken-go. With no counting it has no middleware, and would overflow a real model.",
			thousands(b.steps), thousands(b.window), all[0][0].Summaries, all[1][0].Summaries),
	}, nil
}

func (b *bench) overHTTP(ctx context.Context, runs int) (findings, error) {
	const (
		preamble = 300 // tokens of instructions and tools, roughly
		framing  = 30  // and of a call and its result, the page aside
	)
	job := b.job(work.HTTP)
	job.Window = 1_000_000
	pages, err := work.NewScript(job)
	if err != nil {
		return findings{}, err
	}
	counter, prompts := tokens.For("o200k_base"), []int{preamble}
	addStep := func() {
		page := len(prompts) - 1
		prompts = append(prompts, prompts[page]+framing+counter.Count(pages.Text(page)))
	}
	for ; prompts[job.Fill] < b.history; job.Fill++ {
		addStep()
	}
	job.Steps, job.Page = job.Fill+b.requests, 100
	pages.Job = job
	for range b.requests {
		addStep()
	}

	served := func(folder string, job work.Job, profile string) side {
		return side{profile: profile, once: func(ctx context.Context, profile string) (work.Report, error) {
			script, err := work.NewScript(job)
			if err != nil {
				return work.Report{}, err
			}
			server := httptest.NewServer(endpoint{script, prompts})
			defer server.Close()
			job := job
			job.URL, job.Profile = server.URL+"/v1", profile
			return b.perform(ctx, folder, job)
		}}
	}
	all, err := b.interleave(ctx, runs, served(ourWorker, job, "http"), served(einoWorker, job, ""), served(einoWorker, unmanaged(job), ""))
	if err != nil {
		return findings{}, err
	}
	title, ours := fmt.Sprintf("A step over HTTP with %s tokens of history, CPU", thousands(b.history)), perStep(all[0], b.requests)
	return findings{
		lines: []line{
			{work: title, against: einoCounting, unit: "µs", ours: ours, theirs: perStep(all[1], b.requests), atMost: 0.25},
			{work: title, against: einoPlain, unit: "µs", ours: ours, theirs: perStep(all[2], b.requests), atMost: 0.1},
		},
		note: fmt.Sprintf("Chat Completions on loopback. %d untimed steps build the history; %d timed ones, with 100-byte results, take it from about %s to %s tokens. "+
			"The server is another process, and refuses a request that lacks any result. We run `smart` with a window of %s and "+
			"`WorkingTokens` at half of it, so that nothing is folded. Each side asks for its usual form of reply, streamed or not.",
			job.Fill, b.requests, thousands(prompts[job.Fill]), thousands(prompts[job.Steps]), thousands(job.Window)),
	}, nil
}

func (b *bench) liveAgents(ctx context.Context, runs int) (findings, error) {
	job := b.job(work.Crowd)
	job.Agents, job.Steps, job.Page, job.Latency = b.agents, 2, 200, b.latency
	all, err := b.interleave(ctx, runs,
		b.worker(ourWorker, job, "agents"), b.worker(einoWorker, job, ""), b.worker(einoWorker, unmanaged(job), ""))
	if err != nil {
		return findings{}, err
	}
	found := findings{note: fmt.Sprintf("ours are one team of %s members, with the limits out of reach and the default context settings; "+
		"eino's are independent agents, a goroutine each. Each makes 3 model calls of %v, in process, and reads two 200-byte results. "+
		"No first call returns until all are made, so all agents are alive at once. Building the agents is counted; loading a vocabulary is, in memory only.",
		thousands(b.agents), b.latency)}
	title := thousands(b.agents) + " live agents, "
	memoryTargets := map[string]float64{einoCounting: 0.25, einoPlain: 0.2}
	for i, peer := range []string{einoCounting, einoPlain} {
		found.lines = append(found.lines,
			line{work: title + "peak memory", against: peer, unit: "MB", ours: all[0].megabytes(), theirs: all[i+1].megabytes(), atMost: memoryTargets[peer]},
			line{work: title + "CPU", against: peer, unit: "s", ours: all[0].cpu(time.Second), theirs: all[i+1].cpu(time.Second), atMost: 0.5})
	}
	return found, nil
}
