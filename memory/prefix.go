package memory

import (
	"slices"

	"github.com/agentteam/agentteam/llm"
)

// putSharedFirst moves an opening note that other agents have too in front of the
// task, which they do not have, so that a provider caches it once for them all.
func putSharedFirst(req *llm.Request, task *llm.Message) {
	at := slices.Index(req.Messages, task)
	for i := at + 1; at >= 0 && i < len(req.Messages) && req.Messages[i].Role == llm.User; i++ {
		if note := req.Messages[i]; note.Shared > 0 {
			copy(req.Messages[at+1:], req.Messages[at:i])
			req.Messages[at] = note
			if i >= req.Stable {
				req.Stable++
			}
			return
		}
	}
}
