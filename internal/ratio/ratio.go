// Package ratio lets a share of a size be a named constant.
package ratio

// A Ratio is a share, such as 0.8.
type Ratio float64

// Of returns that share of n, rounded towards zero.
func (r Ratio) Of(n int) int { return int(float64(r) * float64(n)) }
