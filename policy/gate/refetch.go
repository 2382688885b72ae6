package gate

import (
	"hash/crc32"
	"slices"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

const (
	// Fetching a shorter result again is a check on the world, not a lapse of memory.
	leastRefetchBytes = 300
	maxGone           = 256
)

// sumOf identifies a call and its result. A result's start is enough, and is
// there however it was cut.
func sumOf(call llm.ToolCall, result string) uint32 {
	return crc32.ChecksumIEEE([]byte(call.Name + call.Arguments + result[:leastRefetchBytes]))
}

// Refetched returns the position of the result, since put aside, that a new one
// repeats; or nothing.
func Refetched(v *memory.View, call llm.ToolCall, result string) []int {
	if len(v.Gone) == 0 || len(result) < leastRefetchBytes {
		return nil
	}
	sum := sumOf(call, result)
	for _, gone := range slices.Backward(v.Gone) {
		if gone.Sum == sum {
			return []int{gone.Pos}
		}
	}
	return nil
}

// PutAside reports whether a compaction has removed or shortened the message at pos.
func PutAside(v *memory.View, pos int) bool {
	if pos >= v.Compacted {
		return false
	}
	for _, turn := range v.Turns {
		for _, item := range turn {
			if item.Pos == pos {
				return item.Cut
			}
		}
	}
	return true
}

// noteGone records that a call's result leaves the prompt.
func (d *Draft) noteGone(call llm.ToolCall, result memory.Item) {
	if text := result.Message.Text; len(text) >= leastRefetchBytes {
		d.gone = append(d.gone, memory.Gone{Pos: result.Pos, Sum: sumOf(call, text)})
		d.gone = d.gone[max(0, len(d.gone)-maxGone):]
	}
}
