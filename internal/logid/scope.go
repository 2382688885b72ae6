package logid

import "github.com/agentteam/agentteam/memory"

// OfScope returns one of a scope's own logs. As bookkeeping, it is known to have many writers.
func OfScope(scope, name string) memory.LogID {
	return Bookkeeping(memory.LogID{Run: memory.ScopePrefix + scope}, name)
}
