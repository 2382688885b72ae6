// Package lazy keeps work out of a program's start.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles expr when it is first needed, which for many is never.
func Regexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
