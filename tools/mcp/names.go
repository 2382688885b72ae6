package mcp

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"sync"
)

var illegal = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// names are the tool names of a toolset.
type names struct {
	mu    sync.Mutex
	given map[[2]string]string // by server and tool
	taken map[string]bool
}

func newNames() *names { return &names{given: map[[2]string]string{}, taken: map[string]bool{}} }

// claim returns a tool's name, which providers accept and no other tool has. One
// that is too long or taken ends in a hash of the original.
func (n *names) claim(server, tool string) string {
	const maxName, hashBytes = 64, 4
	n.mu.Lock()
	defer n.mu.Unlock()
	if name, ok := n.given[[2]string{server, tool}]; ok {
		return name
	}
	name := server + "_" + illegal.ReplaceAllString(tool, "_")
	for len(name) > maxName || n.taken[name] {
		hash := sha256.Sum256([]byte(name + "\x00" + tool))
		name = fmt.Sprintf("%.*s_%x", maxName-1-2*hashBytes, name, hash[:hashBytes])
	}
	n.given[[2]string{server, tool}], n.taken[name] = name, true
	return name
}
