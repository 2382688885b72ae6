// Package memory holds an agent's state: an append-only log of entries in a
// [Store], and the [View] folded from it, which is the prompt.
//
// The view has three levels. Working memory is the newest turns, verbatim.
// Episodic memory stands in for the turns that a compaction folded. Semantic
// memory is the facts, which are never summarised or dropped. The log keeps
// everything, so any past request can be rebuilt, and resuming is reading.
package memory
