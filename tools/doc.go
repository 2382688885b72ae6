// Package tools turns Go functions into tools that a model can call.
//
// [New] derives a tool's schema from its argument type and validates each call
// against it. [Tool.Invoke] runs a call within the tool's limits, and [Shape.Cut]
// shortens a result that is too long.
//
// Package builtin has tools for files and commands, and package mcp brings in
// the tools of Model Context Protocol servers.
package tools
