package reply

import (
	"regexp"
	"sync"
)

// pattern compiles expr when it is first needed, which spares every program's start.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
