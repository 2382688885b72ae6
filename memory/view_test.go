package memory_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

func say(role llm.Role, text string) memory.Entry {
	return memory.Entry{Kind: memory.KindMessage, Message: &llm.Message{Role: role, Text: text}}
}

func ExampleView() {
	ctx, store, id := context.Background(), memory.NewInMemory(), memory.LogID{Run: "run", Agent: "greeter"}
	if err := store.Append(ctx, id,
		memory.Entry{Pos: 0, Kind: memory.KindTask, Message: &llm.Message{Role: llm.User, Text: "Say hello."}},
		memory.Entry{Pos: 1, Kind: memory.KindMessage, Message: &llm.Message{Role: llm.Assistant, Text: "Hello."}},
	); err != nil {
		log.Fatal(err)
	}

	var view memory.View
	for entry, err := range memory.Entries(ctx, store, id, 0) {
		if err == nil {
			err = view.Apply(&entry)
		}
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(len(view.Prompt().Messages), "messages after entry", entry.Pos)
	}
	// Output:
	// 1 messages after entry 0
	// 2 messages after entry 1
}

func TestTwoWritersOfALogCannotBothWin(t *testing.T) {
	store, id := memory.NewInMemory(), memory.LogID{Run: "r", Agent: "a"}
	first, err1 := memory.Open(t.Context(), store, id)
	second, err2 := memory.Open(t.Context(), store, id)
	if err := errors.Join(err1, err2, first.Append(t.Context(), say(llm.User, "mine"))); err != nil {
		t.Fatal(err)
	}
	if err := second.Append(t.Context(), say(llm.User, "no, mine")); !errors.Is(err, memory.ErrConflict) || second.Len != 0 {
		t.Errorf("the second writer: %v, with %d entries in its view", err, second.Len)
	}
}

func TestADamagedEntryIsAnErrorAndNoPanic(t *testing.T) {
	for _, stored := range []string{
		`{"v":1,"kind":"message"}`, `{"v":1,"kind":"message","message":{"role":"tool"}}`, `{"v":1,"kind":"setup"}`,
		`{"v":1,"kind":"compaction","compaction":{"turns":[[]]}}`, `{"v":1,"kind":"clip","clips":[{"message":{}}]}`,
		`{"v":1,"kind":"novel"}`, `{"v":99,"kind":"task"}`, `{"kind":"task"}`, `{"v":1,`,
	} {
		entry, err := memory.Decode([]byte(stored))
		if err == nil {
			err = new(memory.View).Apply(&entry)
		}
		if !errors.Is(err, memory.ErrFormat) {
			t.Errorf("%s: %v", stored, err)
		}
	}
}

func TestThePromptSaysWhichMessagesPredateAnEdit(t *testing.T) {
	opened, err := memory.Open(t.Context(), memory.NewInMemory(), memory.LogID{Run: "r", Agent: "a"})
	if err != nil {
		t.Fatal(err)
	}
	edited := func(entries ...memory.Entry) int {
		if err := opened.Append(t.Context(), entries...); err != nil {
			t.Fatal(err)
		}
		return opened.Prompt().Edited
	}
	setup := func(resized bool) memory.Entry {
		return memory.Entry{Kind: memory.KindSetup, Setup: &memory.Setup{Resized: resized}}
	}
	got := []int{
		edited(setup(false), say(llm.User, "1"), say(llm.Assistant, "2")),
		edited(setup(true)),
		edited(setup(false), say(llm.User, "3"), say(llm.Assistant, "4")),
		edited(memory.Entry{Kind: memory.KindCompaction, Compaction: &memory.Compaction{Turns: opened.Turns[1:]}}, say(llm.User, "5")),
	}
	if fmt.Sprint(got) != "[0 0 2 3]" {
		t.Errorf("edited messages: %v", got)
	}
}
