package plain

import (
	"fmt"
	"math"
	"strconv"
)

// Number formats n with commas between thousands.
func Number(n int) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Dollars returns a cost with as many places as show two of its digits.
func Dollars(cost float64) string {
	if cost <= 0 || cost >= 1 {
		return fmt.Sprintf("$%.2f", cost)
	}
	return fmt.Sprintf("$%.*f", max(4, 1-int(math.Floor(math.Log10(cost)))), cost)
}

// Count returns a number with its noun, as in "1 step" or "1,200 steps".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}
