// Package tokens counts the tokens of texts, messages and requests, offline.
//
// The count of a text equals tiktoken's and takes time in proportion to its
// length. The framing of messages, tools and images follows OpenAI's Chat
// Completions; other providers differ a little, so a caller that needs to be
// sure corrects its counts by the usage that the provider reports.
package tokens
