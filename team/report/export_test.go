package report

import "testing"

// LeaveNoSpareRoom makes reports as if earlier long texts had filled them.
func LeaveNoSpareRoom(t *testing.T) {
	usual := spareBytes
	spareBytes = 0
	t.Cleanup(func() { spareBytes = usual })
}
