package pages

import "testing"

func TestCount(t *testing.T) {
	for items, want := range map[int]int{0: 0, 20: 2, 21: 3} {
		if got := Count(items, 10); got != want {
			t.Errorf("%d items take %d pages, want %d", items, got, want)
		}
	}
}
