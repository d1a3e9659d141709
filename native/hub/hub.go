// Package hub downloads models from Hugging Face, and keeps them in a cache.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pir/pir/internal/files"
)

// prefix starts the name of a model on the hub.
const prefix = "hf:"

var (
	modelName = regexp.MustCompile(`^` + prefix + `(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w./+-]*))?$`)
	commitID  = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// Options hold for one call of [Fetch].
type Options struct {
	// Progress, unless it is nil, is told the bytes so far and their total, as long as there is something to download.
	Progress func(done, total int64)
	// Warn, unless it is nil, is told of each failure that Fetch gets over, by trying again or by using the cache.
	Warn func(error)
}

// Fetch returns the folder of the model hf:OWNER/NAME[@REVISION], which it downloads unless the cache has it.
// If the hub does not give the revision's latest commit, for any reason but that the revision is gone, its last whole
// download serves. A name that does not start with hf: is a path already, and is returned as it is.
//
// HF_ENDPOINT, HF_TOKEN, HF_HUB_OFFLINE and the token of "hf auth login" mean what they do to the hub's own tools.
// The cache is the folder PIR_CACHE, or else pir in [os.UserCacheDir].
func Fetch(ctx context.Context, model string, options Options) (string, error) {
	if !strings.HasPrefix(model, prefix) {
		return model, nil
	}
	parts := modelName.FindStringSubmatch(model)
	if parts == nil {
		return "", fmt.Errorf("the model's name is %q, want %sOWNER/NAME or %[2]sOWNER/NAME@REVISION", model, prefix)
	}
	r := &remote{settings: readSettings(), Options: options.forModel(model), repo: parts[1]}
	folder, err := r.fetch(ctx, cmp.Or(parts[2], "main"))
	if err != nil {
		return "", fmt.Errorf("%s: %w", model, err)
	}
	return folder, nil
}

// forModel returns options with no nil function, whose warnings name a model.
func (o Options) forModel(model string) Options {
	filled := Options{Progress: o.Progress, Warn: func(err error) {
		if o.Warn != nil {
			o.Warn(fmt.Errorf("%s: %w", model, err))
		}
	}}
	if filled.Progress == nil {
		filled.Progress = func(_, _ int64) {}
	}
	return filled
}

func (r *remote) fetch(ctx context.Context, revision string) (string, error) {
	dir, err := files.InCache("hub", filepath.FromSlash(r.repo))
	if err != nil {
		return "", err
	}
	c := cache(dir)
	cached := c.lookUp(revision)
	switch {
	case cached != "" && (r.offline || commitID.MatchString(revision) || r.wasJustSilent()):
		return cached, nil
	case r.offline:
		return "", errors.New("the model is not in the cache, and HF_HUB_OFFLINE forbids downloading it")
	}
	latest, err := r.update(ctx, c, revision, cached)
	switch {
	case err == nil:
		return latest, nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case cached == "" || errors.Is(err, errNoRevision):
		return "", err
	}
	r.Warn(fmt.Errorf("using the cached copy: %w", err))
	return cached, nil
}

// update returns the folder of a revision's latest commit. Cached is that of an earlier download, or "".
func (r *remote) update(ctx context.Context, c cache, revision, cached string) (string, error) {
	if cached == "" { // or else the cache most likely has what a second attempt would list
		r.waitLeft = maxWait
	}
	listing, err := r.list(ctx, revision)
	if err != nil {
		return "", err
	}
	if cached != "" {
		r.waitLeft = maxWaitCached
	}
	if c.lookUp(listing.Commit) == "" {
		err = c.store(ctx, listing.Commit, func(folder string) error { return r.download(ctx, listing, folder, c.commits()) })
	}
	if err == nil && cached != c.folder(listing.Commit) {
		err = c.remember(revision, listing.Commit)
	}
	return c.folder(listing.Commit), err
}
