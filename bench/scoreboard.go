package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/bench/internal/work"
	"github.com/agentteam/agentteam/policy"
)

// A score is the referee's report; referee/README.md defines the figures.
type score struct {
	Sessions, Finished, Steps, Played int
	Overflows, Malformed, Bill        int
	Reruns                            int `json:"tool_reruns"`
	TaskLost                          int `json:"task_lost"`
	ResultLost                        int `json:"result_lost"`
	Rereads                           int
	Served                            float64
	ServedOwn                         float64 `json:"served_own"`
	Grounding                         float64
	FarGrounding                      float64 `json:"far_grounding"`
	CPUPerStep                        float64 `json:"cpu_ms_per_step"`
}

// An entrant is a driver and the referee's flags for it.
type entrant struct {
	name   string
	flags  string
	folder string     // of a driver in Go,
	python pythonPeer // or else in Python
	args   []string
	prose  bool // a peer that gets the same summaries as we do
}

func (b *bench) needRecordedRuns() error {
	if len(b.recordedRuns()) == 0 {
		return fmt.Errorf("%w, since it needs recorded runs; name a folder that has some with -recorded", errSkipped)
	}
	return nil
}

func (b *bench) score(ctx context.Context, e entrant) (score, error) {
	referee, err := b.build(ctx, refereeProgram)
	if err != nil {
		return score{}, err
	}
	var program string
	var env []string
	if e.folder != "" {
		program, err = b.build(ctx, e.folder)
	} else {
		program, env, err = e.python.install(ctx)
		e.args = append([]string{e.python.script}, e.args...)
	}
	if err != nil {
		return score{}, err
	}
	args := slices.Concat([]string{"-runs", filepath.Join(b.recorded, "*.json")}, strings.Fields(e.flags), []string{program}, e.args)
	return executeJSON[score](ctx, env, referee, args...)
}

func (b *bench) chain(ctx context.Context, runs int) (findings, error) {
	if err := b.needRecordedRuns(); err != nil {
		return findings{}, err
	}
	var steps int
	played := map[string]int{}
	driver := func(folder, profile string) side {
		return side{profile: profile, once: func(ctx context.Context, profile string) (work.Report, error) {
			e := entrant{flags: "-chain -no-reread", folder: folder} // so that both sides take the same steps
			if profile != "" {
				e.args = []string{"-profile", profile}
			}
			s, err := b.score(ctx, e)
			if err == nil && folder == ourDriver && (s.Finished != s.Sessions || s.Played != s.Steps) {
				err = fmt.Errorf("%s did not finish: %+v", folder, s)
			}
			steps, played[folder] = s.Steps, s.Played
			return work.Report{CPU: time.Duration(s.CPUPerStep * float64(time.Millisecond))}, err
		}}
	}
	all, err := b.interleave(ctx, runs, driver(ourDriver, "chain"), driver(einoDriver, ""))
	if err != nil {
		return findings{}, err
	}
	return findings{
		lines: []line{{
			work: "The referee with `-chain -no-reread`, CPU of a step", against: einoPlain, unit: "ms", atMost: 0.25,
			ours: all[0].cpu(time.Millisecond), theirs: all[1].cpu(time.Millisecond),
		}},
		note: fmt.Sprintf("%s recorded steps as one session, start-up included. We have the default context settings; "+
			"eino summarises at 80%% of the window, going by the reported usage, and its figure is of the %s steps that it got through.",
			thousands(steps), thousands(played[einoDriver])),
	}, nil
}

func entrants(pythonPeers bool) (all []entrant) {
	const small = "-window 32000"
	trials := []string{"", "-chain", small, "-window 8192", "-faults 7", small + " -claim 128000"}
	add := func(e entrant, trials ...string) {
		for _, flags := range trials {
			if e.flags = flags; e.folder != ourDriver && !e.prose {
				e.flags = strings.TrimSpace("-names " + flags) // the peers get a summariser's best case
			}
			all = append(all, e)
		}
	}
	add(entrant{name: "agentteam, smart (the default)", folder: ourDriver}, trials...)
	for _, strategy := range policy.Strategies() {
		if strategy != policy.Smart {
			add(entrant{name: "agentteam, " + strategy, folder: ourDriver, args: []string{"-strategy", strategy}}, "", small)
		}
	}
	add(entrant{name: "eino 0.9.24, summary at 80%", folder: einoDriver}, trials...)
	add(entrant{name: "eino 0.9.24, summary at 25%", folder: einoDriver, args: []string{"-summarize", "0.25"}}, "")
	add(entrant{name: "eino 0.9.24, clearing results at 25%", folder: einoDriver, args: []string{"-clear", "0.25"}}, "", small)
	add(entrant{name: "eino 0.9.24, summary at 80%, given our summaries", folder: einoDriver, prose: true}, "", "-chain")
	if pythonPeers {
		add(entrant{name: "LangChain 1.7.1, summary at 80%", python: langChain}, "", small, "-window 8192", "-faults 7")
		add(entrant{name: "LangChain 1.7.1, summary at 25%", python: langChain, args: []string{"0.25"}}, "")
		add(entrant{name: "PraisonAI 1.7.17, context=True", python: praisonAI}, "", small)
		add(entrant{name: "deepagents 0.7.32", python: deepAgents}, "", small)
		add(entrant{name: "Strands 1.72.0, auto", python: strands}, "", small, "-claim 32000")
	}
	return all
}

// scoreboard prints the referee's scores, a line at a time, for the entrants whose name and flags contain only.
func (b *bench) scoreboard(ctx context.Context, out io.Writer, only string, pythonPeers bool) error {
	if err := b.needRecordedRuns(); err != nil {
		return err
	}
	chosen := slices.DeleteFunc(entrants(pythonPeers), func(e entrant) bool { return !strings.Contains(e.name+" "+e.flags, only) })
	if len(chosen) == 0 {
		return fmt.Errorf("no line of the referee's table contains %q", only)
	}
	fmt.Fprintf(out, "%s\nThe window is 128,000 unless stated. Bill, served text and grounding cover only the steps that were played.\n\n", hardware(ctx))
	printHeader(out, "Runtime", "Referee's flags", "Finished", "Steps played", "Bill", "Served", "Own", "Re-reads", "Grounding", "Far",
		"Overflows", "Malformed", "Tool reruns", "Task lost", "Result lost", "CPU ms a step")
	var skipped error
	for _, e := range chosen {
		s, err := b.score(ctx, e)
		if errors.Is(err, errSkipped) {
			skipped = errors.Join(skipped, fmt.Errorf("%s: %w", e.name, err))
			continue
		} else if err != nil {
			return err
		}
		flags := ""
		if e.flags != "" {
			flags = "`" + e.flags + "`"
		}
		printRow(out, e.name, flags, fmt.Sprintf("%d/%d", s.Finished, s.Sessions), thousands(s.Played),
			fmt.Sprintf("%.2fM", float64(s.Bill)/1e6), share(s.Served), share(s.ServedOwn), thousands(s.Rereads),
			share(s.Grounding), share(s.FarGrounding),
			thousands(s.Overflows), thousands(s.Malformed), thousands(s.Reruns), thousands(s.TaskLost), thousands(s.ResultLost), number(s.CPUPerStep))
	}
	return skipped
}

func share(x float64) string { return fmt.Sprintf("%.3f", x) }
