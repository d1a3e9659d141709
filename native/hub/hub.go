// Package hub downloads models from Hugging Face, and keeps them in a cache.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/native/internal/cachedir"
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
}

// Fetch returns the folder of the model hf:OWNER/NAME[@REVISION], which it downloads unless the cache has it.
// If the hub cannot be reached, the last download of that revision serves. A name that does not start with hf: is
// a path already, and is returned as it is.
//
// HF_ENDPOINT, HF_TOKEN and HF_HUB_OFFLINE mean what they do to the hub's own tools. The cache is the folder
// PIR_CACHE, or else pir in [os.UserCacheDir].
func Fetch(ctx context.Context, model string, options Options) (string, error) {
	if !strings.HasPrefix(model, prefix) {
		return model, nil
	}
	parts := modelName.FindStringSubmatch(model)
	if parts == nil {
		return "", fmt.Errorf("the model's name is %q, want %sOWNER/NAME or %[2]sOWNER/NAME@REVISION", model, prefix)
	}
	progress := options.Progress
	if progress == nil {
		progress = func(_, _ int64) {}
	}
	folder, err := fetch(ctx, parts[1], cmp.Or(parts[2], "main"), progress)
	if err != nil {
		return "", fmt.Errorf("%s: %w", model, err)
	}
	return folder, nil
}

func fetch(ctx context.Context, repo, revision string, progress func(done, total int64)) (string, error) {
	dir, err := cachedir.Of("hub", filepath.FromSlash(repo))
	if err != nil {
		return "", err
	}
	c := cache(dir)
	cached := c.lookUp(revision)
	offline := slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv("HF_HUB_OFFLINE")))
	switch {
	case cached != "" && (offline || commitID.MatchString(revision)):
		return cached, nil
	case offline:
		return "", errors.New("the model is not in the cache, and HF_HUB_OFFLINE forbids downloading it")
	}
	remote := newRemote(repo)
	listing, err := remote.list(ctx, revision)
	switch {
	case errors.Is(err, errUnreachable) && cached != "" && ctx.Err() == nil:
		return cached, nil
	case err != nil:
		return "", err
	}
	if c.lookUp(listing.Commit) == "" {
		err = c.store(listing.Commit, func(folder string) error { return remote.download(ctx, listing, folder, progress) })
	}
	if err == nil && cached != c.folder(listing.Commit) {
		err = c.remember(revision, listing.Commit)
	}
	return c.folder(listing.Commit), err
}

// cache is a repository's folder. It holds a folder for each commit, and a file for each revision that names one.
type cache string

func (c cache) folder(commit string) string { return filepath.Join(string(c), commit) }

func (c cache) pointer(revision string) string {
	return filepath.Join(string(c), url.PathEscape(revision)+".ref")
}

// lookUp returns the folder of a revision, or "".
func (c cache) lookUp(revision string) string {
	commit := revision
	if named, err := os.ReadFile(c.pointer(revision)); err == nil {
		commit = string(named)
	}
	if _, err := os.Stat(c.folder(commit)); err != nil || !commitID.MatchString(commit) {
		return ""
	}
	return c.folder(commit)
}

// store gives a folder its name only once it is whole.
func (c cache) store(commit string, fill func(folder string) error) error {
	if err := os.MkdirAll(string(c), 0o777); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(string(c), "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial) //nolint:errcheck // what is left is never read
	folder := filepath.Join(partial, commit)
	if err := os.Mkdir(folder, 0o777); err != nil {
		return err
	}
	if err := fill(folder); err != nil {
		return err
	}
	if err := os.Rename(folder, c.folder(commit)); err != nil && c.lookUp(commit) == "" { // or another process was quicker
		return err
	}
	return nil
}

func (c cache) remember(revision, commit string) error {
	return files.WriteAtomic(files.Output{Path: c.pointer(revision), Write: func(w io.Writer) error {
		_, err := io.WriteString(w, commit)
		return err
	}})
}
