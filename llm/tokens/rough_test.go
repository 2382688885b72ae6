package tokens_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
)

func TestARoughCountIsCloseAndABoundIsNeverPassed(t *testing.T) {
	noise := make([]byte, 60000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var table strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&table, "%08d|%-30s\n", i*7919, "open")
	}
	exact := tokens.For("o200k_base")
	for name, text := range map[string]string{
		"English":      strings.Repeat("The agent keeps what it is working with, and puts the rest aside. ", 1000),
		"Russian":      strings.Repeat("Агент хранит то, с чем работает, а остальное откладывает. ", 1000),
		"Chinese":      strings.Repeat("代理保留正在使用的内容，其余的放在一边。", 1000),
		"base64":       base64.StdEncoding.EncodeToString(noise),
		"a table":      table.String(),
		"not UTF-8":    string(noise),
		"one word":     strings.Repeat("a", 60000),
		"a short text": "Read the file.",
	} {
		m := &llm.Message{Role: llm.Tool, Text: text}
		rough, want := exact.Rough().Message(m), exact.Message(m)
		if rough < want*85/100 || rough > want*115/100 || exact.AtMost(m) < want {
			t.Errorf("%s has %d tokens: roughly %d, at most %d", name, want, rough, exact.AtMost(m))
		}
	}
}
