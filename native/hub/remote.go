package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// patience is how long the hub may stay silent.
const patience = 30 * time.Second

var (
	errUnreachable = errors.New("the hub cannot be reached")
	errSilent      = fmt.Errorf("nothing came for %v", patience)
)

// remote is a repository on the hub.
type remote struct {
	endpoint, token, repo string
}

func newRemote(repo string) remote {
	endpoint := cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co")
	return remote{strings.TrimRight(endpoint, "/"), strings.TrimSpace(os.Getenv("HF_TOKEN")), repo}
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

// get copies at most limit bytes of a reply to w.
func (r remote) get(ctx context.Context, path string, w io.Writer, limit int64) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(patience, func() { cancel(errSilent) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.endpoint+path, nil)
	if err != nil {
		return err
	}
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok { // whose address may hold a signature
		return fmt.Errorf("%w at %s: %w", errUnreachable, request.URL.Host, failure.Err)
	}
	defer response.Body.Close() //nolint:errcheck // it was only read
	if response.StatusCode != http.StatusOK {
		return refusal(response)
	}
	_, err = io.Copy(io.MultiWriter(w, meter(func(int) { watchdog.Reset(patience) })), io.LimitReader(response.Body, limit))
	return err
}

func refusal(response *http.Response) error {
	switch status := response.StatusCode; {
	case response.Header.Get("X-Error-Code") == "RevisionNotFound":
		return errors.New("the model has no such revision")
	case response.Header.Get("X-Error-Code") == "GatedRepo":
		return errors.New("the model is gated: accept its terms on the hub, and set HF_TOKEN")
	case status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound:
		return fmt.Errorf("the hub says %s: check the name or, for a private model, HF_TOKEN", response.Status)
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return fmt.Errorf("%w: it says %s", errUnreachable, response.Status)
	}
	return fmt.Errorf("the hub says %s", response.Status)
}

// meter is a writer that is told only how many bytes pass.
type meter func(n int)

func (m meter) Write(p []byte) (int, error) {
	m(len(p))
	return len(p), nil
}
