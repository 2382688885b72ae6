package host

import (
	"fmt"
	"runtime/debug"
)

// Aside calls do on a goroutine of its own, and waits for it. A caller that is one of
// thousands, and mostly idle, then does not keep the deep stack that a database's driver needs.
func Aside(do func() error) error {
	done := make(chan error)
	go func() { done <- Recovered(do) }()
	return <-done
}

// Recovered turns a panic in a user's code into an error, so that it
// does not take a whole service down from one of our goroutines.
func Recovered(do func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
		}
	}()
	return do()
}
