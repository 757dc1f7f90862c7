package chrome

import (
	"context"
	"errors"
	"time"

	"github.com/go-rod/rod/lib/cdp"
)

// Sleep waits for duration, or returns the cause that ended ctx.
func Sleep(ctx context.Context, duration time.Duration) error {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// IsRefusal reports whether the browser answered a call, and said no.
func IsRefusal(err error) bool {
	var refusal *cdp.Error
	return errors.As(err, &refusal)
}
