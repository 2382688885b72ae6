// Package llmtest tests agents and teams without a provider.
//
// A [Model] plays scripted replies and records what it was sent. A [Server] puts
// any model behind the HTTP APIs of OpenAI and Anthropic on loopback. Both are as
// strict as the providers: they refuse a request that is too large or malformed.
package llmtest
