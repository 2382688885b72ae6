package builtin

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/internal/textenc"
)

// A version identifies a file's bytes, and names the encoding in which they were read.
type version string

const absent version = "absent"

func versionOf(sum []byte, encoding textenc.Encoding) version {
	const digestBytes = 12 // enough against accidents
	return version(fmt.Sprintf("%x %s", sum[:digestBytes], encoding.Name))
}

func versionOfData(data []byte, encoding textenc.Encoding) version {
	sum := sha256.Sum256(data)
	return versionOf(sum[:], encoding)
}

func (v version) parts() (digest, encoding string) {
	digest, encoding, _ = strings.Cut(string(v), " ")
	return digest, encoding
}

// seenName is the same for a file in the tools of nested folders, and differs in those of others.
func (t *tree) seenName(name string) string { return filepath.Join(t.real, name) }

func (t *tree) seen(name string, v version) map[string]string {
	return map[string]string{t.seenName(name): string(v)}
}
