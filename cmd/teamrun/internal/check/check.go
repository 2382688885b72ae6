// Package check tries what agents need of a model, with a few small real calls.
package check

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// These keep a check cheap and short, whatever the model does.
const (
	maxOutput   = 256
	maxThinking = 4096
	outputShare = 4 // a reply may take a quarter of a small window
	maxSteps    = 10
	maxAttempts = 3
)

// A Status is how a trial came out.
type Status string

// The statuses.
const (
	Works    Status = "works"
	Failed   Status = "failed"
	NotTried Status = "not tried"
)

// A Result is the outcome of one trial.
type Result struct {
	Name     string       `json:"name"`
	Status   Status       `json:"status"`
	Detail   string       `json:"detail"`
	Warnings []string     `json:"warnings,omitempty"`
	Calls    int          `json:"calls"` // those that were answered
	Spend    memory.Spend `json:"spend"`
}

// A Checker tries one model.
type Checker struct {
	Info llm.Info

	model  llm.Model
	client *llm.Client
}

// New asks the model's server for its limits.
func New(ctx context.Context, model llm.Model) (*Checker, error) {
	client := llm.NewClient(llm.ClientConfig{MaxAttempts: maxAttempts})
	info, err := client.Info(ctx, model)
	return &Checker{Info: info, model: model, client: client}, err
}

// Run makes the trials one after another. If the model cannot be reached, the rest are not tried.
func (c *Checker) Run(ctx context.Context) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		unreachable := false
		for i, feature := range features {
			result := Result{Name: feature.name, Status: NotTried}
			if !unreachable {
				t := &trial{Checker: c}
				detail, err := t.conduct(ctx, feature.try)
				result = Result{Name: feature.name, Status: Works, Detail: detail, Warnings: t.warnings, Calls: len(t.replies), Spend: t.spend}
				if err != nil {
					result.Status, result.Detail = Failed, err.Error()
				}
				unreachable = i == 0 && errors.As(err, new(*llm.Error))
			}
			if !yield(result) {
				return
			}
		}
	}
}

// A trial runs the agents of one feature, and records what the model did.
type trial struct {
	*Checker
	replies  []reply
	warnings []string
	spend    memory.Spend
}

type reply struct {
	*llm.Response
	summary bool
}

// conduct tries a feature, and once more with room to think if only its failure showed that the model does.
func (t *trial) conduct(ctx context.Context, try func(context.Context, *trial) (string, error)) (string, error) {
	detail, failure := try(ctx, t)
	hadRoom := t.Info.Reasons
	if info, err := t.client.Info(ctx, t.model); err == nil {
		t.Info = info
	}
	if failure != nil && t.Info.Reasons && !hadRoom {
		return try(ctx, t)
	}
	return detail, failure
}

// run has an agent do a task on the model, as any other would.
func (t *trial) run(ctx context.Context, cfg agent.Config, task string) (*agent.Result, error) {
	cfg.Name, cfg.Model, cfg.Client = "check", t.model, t.client
	cfg.Limits.Steps = cmp.Or(cfg.Limits.Steps, maxSteps)
	reserve := cmp.Or(cfg.Context.OutputReserve, maxOutput)
	if t.Info.Reasons {
		reserve += maxThinking
	}
	cfg.Context.OutputReserve = min(reserve, t.Info.Window/outputShare)
	cfg.DisableMemoryTools = true
	cfg.Hooks = append(cfg.Hooks, agent.Hooks{Model: t.record})
	a, err := agent.New(cfg)
	if err != nil {
		return nil, err
	}
	var result *agent.Result
	for event, failure := range a.Stream(ctx, task) {
		err = failure
		if event.Kind == agent.Warning {
			t.warnings = append(t.warnings, event.Text)
		}
		if event.Result != nil {
			result = event.Result
			t.spend = t.spend.Add(result.Totals.Spend)
		}
	}
	return result, err
}

func (t *trial) record(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
	resp, err := next(ctx, call)
	if err == nil {
		t.replies = append(t.replies, reply{resp, call.Summary})
	}
	return resp, err
}
