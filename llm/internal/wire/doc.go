// Package wire is what the provider adapters share: who gets which key, how a
// body is put together from pieces that were encoded once, how a stream is
// watched and bounded, what an error means, and how a server's limits are found.
//
// An adapter describes each protocol as an [API] and hands it to a [Model].
package wire
