// Package work is what both sides of a comparison share: the job, the model's
// script, the tool, the checks and the clock. It imports neither runtime.
package work

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"time"
)

// The kinds of job.
const (
	Count   = "count"   // count the tokens of the text
	Steps   = "steps"   // one agent, with the model in process
	HTTP    = "http"    // one agent, with the model at URL
	Crowd   = "crowd"   // many agents, all alive at once
	Items   = "items"   // a fan-out with an item for each of Agents, on the store at Store
	Bare    = "bare"    // Steps with a loop and no runtime
	Durable = "durable" // Steps on the store at Store, stopped by the step limit
	Resume  = "resume"  // one more step of that run, in a new process
)

// A Job is one measurement, given to a child process as its argument.
type Job struct {
	Kind string
	Text string // a file, of which the tool's results are pages

	Agents  int
	Steps   int // tool calls by each agent, before its answer
	Page    int // bytes in a result
	Fill    int // the first so many steps only build up history, with full pages, and are not timed
	Latency time.Duration

	Window    int
	Unmanaged bool // no counting and no compaction
	Silent    bool // the model in process reports no usage
	URL       string
	Store     string

	Profile string // the start of the profiles' file names; none if empty
}

// A Report is what a child prints, once it has checked its work.
type Report struct {
	CPU, Wall time.Duration // of the timed part
	TotalCPU  time.Duration // of the whole process
	Peak      int64         // resident bytes

	Tokens    int // counted, by a Count job
	Summaries int
}

// Main is the main function of a child. do calls [Meter.Start] when it is ready.
func Main(do func(ctx context.Context, script *Script) (tokens int, err error)) {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("the benchmark starts this program: go run -C bench .")
	}
	if err := perform(os.Args[1], do); err != nil {
		log.Fatal(err)
	}
}

func perform(encoded string, do func(context.Context, *Script) (int, error)) error {
	var job Job
	if err := json.Unmarshal([]byte(encoded), &job); err != nil {
		return err
	}
	script, err := NewScript(job)
	if err != nil {
		return err
	}
	tokens, err := do(context.Background(), script)
	if err != nil {
		return err
	}
	report, err := script.Meter.Stop()
	if err != nil {
		return err
	}
	report.Tokens, report.Summaries = tokens, int(script.summaries.Load())
	return json.NewEncoder(os.Stdout).Encode(report)
}
