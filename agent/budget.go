package agent

import (
	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// A Budget is how an agent divides its model's window, and how it keeps within it.
type Budget struct {
	policy.Budget
	Model    llm.Info
	Strategy string
}

// Budget returns the agent's budget by what is known of its model now. It makes no
// request, so a window that a server has yet to tell is still the assumed one.
func (a *Agent) Budget() (Budget, error) {
	info := a.config.Model.Info()
	budget, err := a.config.Context.Budget(info)
	return Budget{Budget: budget, Model: info, Strategy: a.config.Context.Strategy}, err
}

// Rehearse returns the error with which [Agent.Work] would refuse a task before its
// first request. It makes no request itself, so an assumed window passes. It is for package team.
func (a *Agent) Rehearse(place *seat.Seat, task string) error {
	info := a.config.Model.Info()
	if info.Assumed {
		return nil
	}
	s := &Session{agent: a, seat: *place, log: &memory.Log{}}
	s.useModel(a.config.Model)
	if err := s.gate.Resize(info); err != nil {
		return err
	}
	_, _, err := s.opening(seat.Brief{Task: task})
	return err
}
