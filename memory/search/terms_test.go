package search

import (
	"fmt"
	"hash/fnv"
	"testing"
)

// A stored index is read with the terms of whichever release searches it. If this test
// fails, they have changed: raise format, and put the new digest here.
func TestTermsAreThoseOfStoredIndexes(t *testing.T) {
	const text = `The children were running llm/maxRetry.go, parseHTTPHeader2 and max_retry@v1.2 (URLs).
		École ﬁn ＡＢＣ ёлки счета الكِتابات שָׁלוֹם σοφός हिन्दी 🙂☀ ─┼─
		請求書 ひらがな コーヒー 한국어를 ใบเสร็จ ພາສາລາວ ភាសាខ្មែរ မြန်မာ བོད་སྐད`
	digest := fnv.New64a()
	for term := range (analyser{}).terms(text) {
		fmt.Fprintln(digest, term.key)
	}
	if got, want := digest.Sum64(), uint64(0x27b28ca7c0241cd6); got != want {
		t.Errorf("the digest of the terms is %#x, want %#x", got, want)
	}
}
