// Package llmtest tests agents and teams without a provider.
//
// A [Model] plays scripted replies and records what it was sent. A [Server] puts
// any model behind the HTTP APIs of OpenAI and Anthropic on loopback. Both are as
// strict as the providers: they refuse a request that is too large or malformed.
//
// A [Recorder] keeps a real run in a file, and a [Player] plays it back as a regression test.
package llmtest
