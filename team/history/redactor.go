package history

import "github.com/agentteam/agentteam/internal/redact"

// Redactor returns the rules of all the run's agents, with every secret that its logs hold.
func (r *Run) Redactor() *redact.Redactor { return r.redactor }
