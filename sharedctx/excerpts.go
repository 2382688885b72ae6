package sharedctx

import (
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
)

// A Post is what peers may see of a member's result.
type Post struct {
	Author  string `json:"author"` // the path of its log
	Excerpt string `json:"excerpt"`

	Line     *llm.Message `json:"-"` // the excerpt in a form that is counted once for all its readers
	Outdated bool         `json:"-"` // its author has posted another
	Replaces string       `json:"-"` // the line of the one that it outdates
}

// ExcerptTokens returns the default budget for all the excerpts in one prompt, given its usable tokens.
func ExcerptTokens(usable int) int {
	const share, most = 20, 1000
	return min(usable/share, most)
}

// A Reader is a member as it reads its peers' posts.
type Reader struct {
	Counter *tokens.Counter
	Tokens  int                      // for all its excerpts together
	Knows   func(author string) bool // whether it has that result in full, and so needs no excerpt
}

// Read returns what the reader is now to be told of some new posts, and all that it has then been told.
func (r Reader) Read(posts []Post, told memory.Peers) (news, all memory.Peers) {
	for _, post := range posts {
		if post.Replaces != "" {
			told.Excerpts = strings.Replace(told.Excerpts, post.Replaces, "", 1)
		}
	}
	room := 0
	if told.LeftOut == 0 {
		room = r.Tokens - r.Counter.Count(told.Excerpts)
	}
	var lines strings.Builder
	for i, post := range posts {
		if post.Outdated || r.Knows(post.Author) {
			continue
		}
		room -= r.Counter.Message(post.Line)
		if room < 0 {
			// Counting the rest without reading it keeps a large team's work linear.
			news.LeftOut = told.LeftOut + len(posts) - i
			break
		}
		lines.WriteString(post.Line.Text)
	}
	news.Excerpts = lines.String()
	told.Excerpts += news.Excerpts
	told.LeftOut = max(told.LeftOut, news.LeftOut)
	told.ResultsRead += len(posts)
	return news, told
}
