// Package logid names runs and their logs.
//
// An agent's log is named by its path in the tree, as in "research/reader". An
// agent that a call started ends in the call's place, as in "lead/reader@3.1" for
// the first call of step 3. Bookkeeping logs have a "#", as in "research#board".
package logid

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/agentteam/agentteam/memory"
)

// MaxName bounds a role or a run's id, in bytes.
const MaxName = 128

// NewRun returns an id that sorts by time and is safe in a file name.
func NewRun() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(Random())
}

// Random returns a text that no other call will, as far as one store is concerned.
func Random() string {
	const letters = 10 // 50 bits
	return rand.Text()[:letters]
}

// Check refuses a name that could not be part of a path.
func Check(what, name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return fmt.Errorf("the %s is empty", what)
	case len(name) > MaxName:
		return fmt.Errorf("the %s %.20q… is longer than %d bytes", what, name, MaxName)
	case strings.ContainsAny(name, "/#@") || strings.ContainsFunc(name, unicode.IsControl) || strings.ToValidUTF8(name, "") != name:
		return fmt.Errorf("the %s %q may not contain /, #, @ or control characters", what, name)
	}
	return nil
}

// Child returns the path of a child. The root's path is empty.
func Child(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "/" + name
}

// Bookkeeping returns a log that goes with another and is no agent's.
func Bookkeeping(of memory.LogID, purpose string) memory.LogID {
	return memory.LogID{Run: of.Run, Agent: of.Agent + "#" + purpose}
}

// IsBookkeeping reports whether [Bookkeeping] made a name.
func IsBookkeeping(name string) bool { return strings.Contains(name, "#") }

// CallKey names a call by its step and its place in that step's reply, both from 1.
func CallKey(log memory.LogID, step, call int) string {
	return log.Run + "/" + log.Agent + "@" + strconv.Itoa(step) + "." + strconv.Itoa(call)
}

// StepOf returns the step in a text that starts with the key of a call in a log.
func StepOf(log memory.LogID, callKey string) int {
	return FirstStep(strings.TrimPrefix(callKey, log.Run+"/"+log.Agent))
}

// Delegated returns the name of the child that a call starts in a role.
func Delegated(role, callKey string) string {
	return role + callKey[strings.LastIndexByte(callKey, '@'):]
}

// Again returns the name of the nth child, from 2, that one call starts in one role.
func Again(name string, n int) string { return name + "." + strconv.Itoa(n) }

// StartedBy returns the key of the call in a log from which a path descends, or "".
func StartedBy(log memory.LogID, path string) string {
	below, isBelow := strings.CutPrefix(path, log.Agent+"/")
	child, _, _ := strings.Cut(below, "/")
	_, place, _ := strings.Cut(child, "@")
	numbers := strings.Split(place, ".")
	if !isBelow || len(numbers) < 2 {
		return ""
	}
	return log.Run + "/" + log.Agent + "@" + numbers[0] + "." + numbers[1]
}

// Root returns the first name of a path, which is empty for the bookkeeping of a whole run.
func Root(path string) string {
	if end := strings.IndexAny(path, "/#"); end >= 0 {
		return path[:end]
	}
	return path
}

// Role returns the role in a child's name.
func Role(name string) string {
	role, _, _ := strings.Cut(name, "@")
	return role
}

// IsDelegated reports whether a path ends in a name that [Delegated] made.
func IsDelegated(path string) bool {
	_, place, _ := strings.Cut(path[strings.LastIndexByte(path, '/')+1:], "@")
	return strings.Contains(place, ".")
}

// FirstStep returns the step of the first call on a path, or 0 if it has none.
func FirstStep(path string) int {
	_, place, _ := strings.Cut(path, "@")
	number, _, _ := strings.Cut(place, ".")
	step, _ := strconv.Atoi(number)
	return step
}
