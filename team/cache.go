package team

import "sync"

// A cache holds what a run makes once for a path.
type cache[T any] struct {
	mu     sync.Mutex
	values map[string]T
}

func (c *cache[T]) get(path string, build func() (T, error)) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok := c.values[path]
	if ok {
		return value, nil
	}
	value, err := build()
	if err != nil {
		return value, err
	}
	if c.values == nil {
		c.values = map[string]T{}
	}
	c.values[path] = value
	return value, nil
}

func (c *cache[T]) lookUp(path string) (T, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok := c.values[path]
	return value, ok
}
