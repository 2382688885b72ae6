package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// RunLog returns the log in which a team records that a run starts, resumes and ends.
func RunLog(run string) LogID { return LogID{Run: run, Agent: "#run"} }

// CheckUnshared returns [ErrBusy] while a run is with a distributed driver. No one
// process holds the lock of such a run, so a store's Delete asks this once it has the lock.
func CheckUnshared(ctx context.Context, store Store, run string) error {
	newest, err := Last(ctx, store, RunLog(run), KindRecord)
	if errors.Is(err, ErrFormat) {
		return nil // no driver can work on a damaged run, and it must be possible to delete one
	}
	if err != nil || newest == nil {
		return err
	}
	var record struct {
		Turn *struct{} `json:"turn"`
	}
	if json.Unmarshal(newest.Data, &record) == nil && record.Turn != nil {
		return fmt.Errorf("%w: %s is with a distributed driver; wait for it, or cancel it there", ErrBusy, run)
	}
	return nil
}

// LockIdle locks a run on which nothing works, here or with a distributed driver. Any other is [ErrBusy].
func LockIdle(ctx context.Context, store Store, run string) (unlock func(), err error) {
	unlock, err = store.Lock(ctx, run)
	if err != nil {
		return nil, err
	}
	if err := CheckUnshared(ctx, store, run); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}
