package storetest

import (
	"reflect"

	"github.com/agentteam/agentteam/memory"
)

// index tests a store that is also a [memory.IndexStore].
func (s suite) index() {
	store, ok := s.store.(memory.IndexStore)
	if !ok {
		return
	}
	other := memory.LogID{Run: "other", Agent: someLog.Agent}
	const key = -1 << 63
	add := func(log memory.LogID, from int, data string) error {
		return store.AppendIndex(s.ctx, log, from, map[int64][]byte{key: []byte(data), int64(from): {0}})
	}
	holds := func(log memory.LogID, key int64, before, limit int, want ...memory.IndexBlock) {
		s.Helper()
		got, err := store.ReadIndex(s.ctx, log, key, before, limit)
		if err != nil || len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
			s.Errorf("key %d of %v, %d blocks before %d: got %v, %v; want %v", key, log, limit, before, got, err, want)
		}
	}
	first, second := memory.IndexBlock{From: 0, Data: []byte("\x00a")}, memory.IndexBlock{From: 2, Data: []byte("\xffb")}

	holds(someLog, key, 9, 9)
	s.is("indexing an unknown log", add(someLog, 0, "x"), memory.ErrConflict)
	for _, log := range []memory.LogID{other, someLog} {
		s.is("appending", store.Append(s.ctx, log, said(0, "a"), said(1, "b"), said(2, "c")), nil)
		s.is("indexing", add(log, 0, "\x00a"), nil)
	}
	s.is("indexing further", add(someLog, 2, "\xffb"), nil)
	s.is("indexing past the end", add(someLog, 3, "x"), memory.ErrConflict)
	s.is("indexing again", store.AppendIndex(s.ctx, someLog, 2, map[int64][]byte{key: {1}, 7: {1}}), memory.ErrConflict)
	holds(someLog, 7, 9, 9)
	holds(someLog, key, 9, 9, second, first)
	holds(someLog, key, 9, 1, second)
	holds(someLog, key, 2, 9, first)

	s.is("deleting", store.Delete(s.ctx, someLog.Run), nil)
	s.is("using the id again", store.Append(s.ctx, someLog, said(0, "new")), nil)
	holds(someLog, key, 9, 9)
	holds(other, key, 9, 9, first)
}
