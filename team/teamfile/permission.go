package teamfile

import (
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
)

// A Permission is one thing that a file asks for beyond reading the folder.
type Permission struct {
	Line int
	// Text completes "The file asks to …". What it quotes of the file is escaped,
	// so it is safe to print.
	Text string
}

func (p Permission) String() string { return fmt.Sprintf("%s (line %d)", p.Text, p.Line) }

// An UntrustedError refuses a file that needs permissions. Nothing has been started or read.
type UntrustedError struct {
	File  string
	Needs []Permission
}

func (e *UntrustedError) Error() string {
	var b strings.Builder
	b.WriteString(plain.Line(e.File) + " is not trusted, and it asks to:")
	for _, p := range e.Needs {
		b.WriteString("\n  - " + p.String())
	}
	return b.String()
}
