package host

// Aside calls do on a goroutine of its own, and waits for it. A caller that is one of
// thousands, and mostly idle, then does not keep the deep stack that a database's driver needs.
func Aside(do func() error) error {
	done := make(chan error)
	go func() { done <- Recovered(do) }()
	return <-done
}
