package agent

import (
	"github.com/agentteam/agentteam/llm"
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
