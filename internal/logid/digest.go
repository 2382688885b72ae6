package logid

import (
	"fmt"
	"strings"
)

const digestForm = "digest@%d-%d"

// Digest returns the name of the child that writes the digest of one part in one stage, both from 1.
func Digest(stage, part int) string { return fmt.Sprintf(digestForm, stage, part) }

// DigestAt is [Digest] for a writer that its reader runs itself. Like a helper's name, it ends
// in the reader's step, which says for which of a session's requests it worked.
func DigestAt(step, stage, part int) string { return fmt.Sprintf("digest-%d-%d@%d", stage, part, step) }

// DigestPlace returns the stage and the part that a child's name stands for, or zeros if it is no digest's.
func DigestPlace(name string) (stage, part int) {
	if !strings.Contains(name, "@") {
		return 0, 0 // as for most names, which a sort asks about many times each
	}
	return scanDigest(name)
}

func scanDigest(name string) (stage, part int) {
	if _, err := fmt.Sscanf(name, digestForm, &stage, &part); err != nil {
		return 0, 0
	}
	return stage, part
}

// IsDigest reports whether a path ends in a name that [Digest] made.
func IsDigest(path string) bool {
	stage, _ := DigestPlace(Base(path))
	return stage > 0
}

// Base returns the last name of a path.
func Base(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }
