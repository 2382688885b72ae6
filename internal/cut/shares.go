package cut

import (
	"cmp"
	"slices"
)

// Shares splits total among items of the given sizes. Items below an equal share
// get their whole size, and the others share the rest equally. No item gets more
// than its size, and nothing is left over unless every item is whole.
func Shares(sizes []int, total int) []int {
	order := make([]int, len(sizes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[a], sizes[b]) })

	shares := make([]int, len(sizes))
	for done, i := range order {
		shares[i] = max(0, min(sizes[i], total/(len(sizes)-done)))
		total -= shares[i]
	}
	return shares
}
