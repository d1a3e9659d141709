package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

// patience is how long the hub may stay silent.
var patience = 10 * time.Second

var (
	errUnreachable = errors.New("the hub cannot be reached")
	errSilent      = errors.New("nothing came")
	errNoRevision  = errors.New("the model has no such revision")
	errCannotSeek  = errors.New("the hub does not send the rest of the file")
)

// remote is a repository on the hub, for one call of [Fetch].
type remote struct {
	settings
	Options
	repo string
	// waitLeft is how much longer it may wait to try again.
	waitLeft time.Duration
}

// client keeps the token from the storage hosts to which the hub sends downloads. Go alone would give it to subdomains.
var client = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
		next.Header.Del("Authorization")
	}
	if len(via) >= maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	return nil
}}

// silences holds when each endpoint last stayed silent, so that a process with several models waits for it once.
var silences sync.Map

func (r *remote) wasJustSilent() bool {
	const remembered = 5 * time.Minute
	when, ok := silences.Load(r.endpoint)
	return ok && time.Since(when.(time.Time)) < remembered
}

// part is the bytes of a reply from start up to at most end.
type part struct {
	path       string
	start, end int64
	patience   time.Duration
}

// get makes one attempt to copy a part to w.
func (r *remote) get(ctx context.Context, p part, w io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(p.patience, func() { cancel(fmt.Errorf("%w for %v", errSilent, p.patience)) })
	defer watchdog.Stop()
	response, err := r.open(ctx, p)
	if err == nil {
		defer response.Body.Close() //nolint:errcheck // it was only read
		alive := meter(func(int) { watchdog.Reset(p.patience) })
		_, err = io.Copy(io.MultiWriter(w, alive), io.LimitReader(response.Body, p.end-p.start))
	}
	switch cause := context.Cause(ctx); {
	case err == nil:
		silences.Delete(r.endpoint)
	case errors.Is(cause, errSilent):
		silences.Store(r.endpoint, time.Now())
		return fmt.Errorf("%w: %w", errUnreachable, cause)
	case isBrokenConnection(err):
		return &transient{error: err}
	}
	return err
}

// open returns a reply whose body starts where the part does.
func (r *remote) open(ctx context.Context, p part) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.endpoint+p.path, nil)
	if err != nil {
		return nil, err
	}
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	if p.start > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", p.start))
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok { // whose address may hold a signature
		return nil, fmt.Errorf("%w at %s: %w", errUnreachable, request.URL.Host, failure.Err)
	}
	switch status := response.StatusCode; {
	case status == http.StatusOK && p.start == 0,
		status == http.StatusPartialContent && strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", p.start)):
		return response, nil
	case status == http.StatusOK, status == http.StatusPartialContent, status == http.StatusRequestedRangeNotSatisfiable:
		err = errCannotSeek
	default:
		err = refusal(response)
	}
	_ = response.Body.Close() // it was not read
	if response.StatusCode == http.StatusUnauthorized && r.token != "" {
		r.token = "" // one that has expired must not bar a public model
		return r.open(ctx, p)
	}
	return nil, err
}

func refusal(response *http.Response) error {
	const logIn = `set HF_TOKEN or run "hf auth login"`
	switch status := response.StatusCode; {
	case response.Header.Get("X-Error-Code") == "RevisionNotFound":
		return errNoRevision
	case response.Header.Get("X-Error-Code") == "GatedRepo":
		return errors.New("the model is gated: accept its terms on the hub, and " + logIn)
	case status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound:
		return fmt.Errorf("the hub says %s: check the name or, for a private model, %s", response.Status, logIn)
	case status == http.StatusProxyAuthRequired:
		return fmt.Errorf("%w: a proxy says %s", errUnreachable, response.Status)
	case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return &transient{error: fmt.Errorf("%w: it says %s", errUnreachable, response.Status), wait: askedWait(response)}
	}
	return fmt.Errorf("the hub says %s", response.Status)
}

// meter is a writer that is told only how many bytes pass.
type meter func(n int)

func (m meter) Write(p []byte) (int, error) {
	m(len(p))
	return len(p), nil
}
