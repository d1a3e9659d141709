package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// One model may wait so long in all to try again. The first outlasts a window of the hub's rate limit, which is 5 minutes.
// The second holds when an older commit is at hand.
const (
	maxWait       = 6 * time.Minute
	maxWaitCached = 4 * time.Second
)

// A request that makes no progress is repeated so often, after a pause that doubles.
const maxRetries = 5

var firstPause = 500 * time.Millisecond

// transient is a failure that another attempt may not meet.
type transient struct {
	error
	// wait is the pause that the hub asks for, and spent the silence that has already been waited out.
	wait, spent time.Duration
}

func (t *transient) Unwrap() error { return t.error }

// retry repeats an attempt while its failures are transient. One that has made progress starts the count again.
func (r *remote) retry(ctx context.Context, attempt func() (progressed bool, err error)) error {
	for failures := 0; ; failures++ {
		progressed, err := attempt()
		if progressed {
			failures = 0
		}
		failure, mayPass := errors.AsType[*transient](err)
		if !mayPass || failures >= maxRetries || ctx.Err() != nil {
			return err
		}
		pause := max(failure.wait, firstPause<<failures)
		if r.waitLeft -= failure.spent + pause; r.waitLeft < 0 {
			if failure.wait > 0 {
				return fmt.Errorf("%w, and asks to wait %v", err, failure.wait.Round(time.Second))
			}
			return err
		}
		if failure.spent > 0 {
			failures += 2 // a silence is slow to find out, so it gets three attempts
		}
		r.Warn(fmt.Errorf("%w; trying again in %v", err, pause.Round(time.Millisecond)))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// isBrokenConnection tells a connection that was lost from one that could not be made, as on a machine that is offline.
func isBrokenConnection(err error) bool {
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op == "read" || failure.Op == "write"
	}
	// net/http does not export its errors of HTTP/2.
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) ||
		strings.Contains(err.Error(), "stream error:") || strings.Contains(err.Error(), "http2:")
}

// spentLimit matches the hub's RateLimit header when no requests remain, as in "api";r=0;t=55.
var spentLimit = regexp.MustCompile(`;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d+)`)

// askedWait returns the pause that a reply asks for, or 0.
func askedWait(response *http.Response) time.Duration {
	asked := response.Header.Get("Retry-After")
	if reset := spentLimit.FindStringSubmatch(response.Header.Get("RateLimit")); reset != nil && response.StatusCode == http.StatusTooManyRequests {
		asked = reset[1]
	}
	if date, err := http.ParseTime(asked); err == nil {
		return max(time.Until(date), 0)
	}
	seconds, _ := strconv.ParseUint(asked, 10, 32) // 0 for what is no number, and the greatest for one too large
	return time.Duration(seconds) * time.Second
}
