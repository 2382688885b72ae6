// Package llm is the vendor-neutral side of talking to a language model:
// messages, requests, usage, errors, the [Model] interface that adapters
// implement, a table of known models, and the [Client] that owns retries and
// rate limits.
package llm
