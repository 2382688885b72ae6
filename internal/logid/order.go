package logid

import (
	"cmp"
	"strings"
)

// Order returns the comparison that puts a team's paths in an order which does not depend on
// timing: its members by the rank of their roles, and each before what is below it.
func Order(rank map[string]int) func(a, b string) int {
	return func(a, b string) int {
		for top := true; ; top = false {
			x, restA, moreA := strings.Cut(a, "/")
			y, restB, moreB := strings.Cut(b, "/")
			switch {
			case x != y && top:
				return cmp.Or(rank[Role(x)]-rank[Role(y)], CompareNames(x, y))
			case x != y:
				return CompareNames(x, y)
			case !moreA || !moreB:
				return len(a) - len(b)
			}
			a, b = restA, restB
		}
	}
}

// CompareNames orders siblings by the numbers that they end in, which count items,
// rounds and steps, and then by name. Digests come last.
func CompareNames(a, b string) int {
	stageA, partA := DigestPlace(a)
	stageB, partB := DigestPlace(b)
	if stageA+stageB > 0 {
		return cmp.Or(stageA-stageB, partA-partB)
	}
	number := func(name string) string { return name[len(strings.TrimRight(name, "0123456789.")):] }
	stepA, callA, _ := strings.Cut(number(a), ".")
	stepB, callB, _ := strings.Cut(number(b), ".")
	return cmp.Or(len(stepA)-len(stepB), strings.Compare(stepA, stepB), len(callA)-len(callB), strings.Compare(callA, callB), strings.Compare(a, b))
}
