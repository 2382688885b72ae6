// Package policy says how an agent's context and a run's spending are managed:
// the settings, the token budget and its ledger, the compaction strategies, the
// limits, and snapshots of it all. It makes no model calls.
package policy
