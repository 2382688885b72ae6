package replay

import (
	"hash/maphash"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
)

// OpenAI caches a prefix from this length on, in blocks of this size.
const cacheMinimum, cacheBlock = 1024, 128

// A meter counts prompts as a provider with a prefix cache does, if nothing in that
// cache ever expires. A prefix ends at the first message that differs.
type meter struct {
	counter  *tokens.Counter
	seed     maphash.Seed
	prefixes map[uint64]bool
	last     []prefix // of the newest request: its tools, and then each message
}

// A prefix is a request up to and with one message.
type prefix struct {
	message *llm.Message
	hash    uint64
	size    int
}

func newMeter(model llm.Info) *meter {
	return &meter{counter: tokens.ForModel(model), seed: maphash.MakeSeed(), prefixes: map[uint64]bool{}}
}

// measure returns the input usage of req, and leaves req in the cache. It reads only
// what differs from the request before, since an unmanaged prompt has no bound.
func (m *meter) measure(req *llm.Request) llm.Usage {
	// A playback has one list of tools, or none.
	p, cached := prefix{hash: uint64(len(req.Tools)), size: m.counter.Tools(req.Tools)}, 0
	same := 0
	if len(m.last) > 0 && m.last[0] == p {
		for same < min(len(req.Messages), len(m.last)-1) && m.last[same+1].message == req.Messages[same] {
			same++
		}
		p = m.last[same]
	}
	m.last = m.last[:same]
	add := func() {
		if m.prefixes[p.hash] {
			cached = p.size
		}
		m.prefixes[p.hash], m.last = true, append(m.last, p)
	}
	add()
	for _, message := range req.Messages[same:] {
		hash := maphash.Comparable(m.seed, [2]string{string(message.Role), memory.MessageText(message)})
		p = prefix{message, maphash.Comparable(m.seed, [2]uint64{p.hash, hash}), p.size + m.counter.Message(message)}
		add()
	}
	if cached < cacheMinimum {
		cached = 0
	}
	return llm.Usage{Input: p.size + tokens.ReplyFraming, Cached: cached - cached%cacheBlock}
}
