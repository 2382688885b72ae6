package tokens

// Unloaded returns an o200k_base counter that shares nothing with any other.
func Unloaded() *Counter {
	return &Counter{encoding: &encoding{name: o200k.name, size: o200k.size, splitCase: true}}
}
