// Package reply reads what a model wrote: where its reasoning ends, whether it is
// an answer, which typed value it gives, what a misshapen call means, and how the
// parts of a long answer join. It mends only what has one meaning, and never guesses.
package reply
