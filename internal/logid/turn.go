package logid

import (
	"strconv"
	"strings"
)

// InTurn returns the name of a log that belongs to one turn of a team's session, as in
// "@7/research/reader". The first turn's logs are named as those of any run.
func InTurn(turn int, path string) string {
	if turn <= 1 {
		return path
	}
	return "@" + strconv.Itoa(turn) + "/" + path
}

// TurnOf returns the turn that [InTurn] has put in a log's name, or else zero.
func TurnOf(name string) int {
	if !strings.HasPrefix(name, "@") {
		return 0
	}
	turn, _ := strconv.Atoi(Root(name)[len("@"):]) // InTurn has written a number
	return turn
}

// Path returns a log's name without what [InTurn] has added.
func Path(name string) string {
	if !strings.HasPrefix(name, "@") {
		return name
	}
	_, path, _ := strings.Cut(name, "/")
	return path
}
