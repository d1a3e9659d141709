package hub

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Limits on what the hub may send.
const (
	maxListingBytes = 16 << 20
	maxModelBytes   = 64 << 30
)

// listing is the hub's description of one commit.
type listing struct {
	Commit string `json:"sha"`
	Files  []file `json:"siblings"`
}

type file struct {
	Name string `json:"rfilename"`
	Size int64  `json:"size"`
	// BlobID is Git's hash of the file or, if it is a large one, of its pointer.
	BlobID string `json:"blobId"`
	Large  *struct {
		SHA256 string `json:"sha256"`
	} `json:"lfs"`
}

// list returns the files of a revision that belong to its model.
func (r *remote) list(ctx context.Context, revision string) (*listing, error) {
	var reply bytes.Buffer
	address := "/api/models/" + r.repo + "/revision/" + url.PathEscape(revision) + "?blobs=true"
	if err := r.retry(ctx, func() (bool, error) {
		reply.Reset()
		return false, r.get(ctx, part{path: address, end: maxListingBytes, patience: patience}, &reply)
	}); err != nil {
		return nil, err
	}
	var l listing
	if err := json.Unmarshal(reply.Bytes(), &l); err != nil || !commitID.MatchString(l.Commit) {
		return nil, fmt.Errorf("%w: the reply does not describe a model", errUnreachable)
	}
	// In a Paddle 1.x folder, a file of any name may be a parameter.
	anyName := slices.ContainsFunc(l.Files, func(f file) bool { return f.Name == "__model__" })
	l.Files = slices.DeleteFunc(l.Files, func(f file) bool {
		plain := filepath.IsLocal(f.Name) && !strings.ContainsAny(f.Name, `/\`) && !strings.HasPrefix(f.Name, ".")
		return !plain || !anyName && !f.is(".json", ".pdmodel", ".pir", ".pdiparams", ".yml", ".yaml", ".txt")
	})
	if !anyName && !slices.ContainsFunc(l.Files, func(f file) bool { return f.is(".pdmodel", ".pir", ".pdiparams") }) {
		return nil, errors.New("the repository's top folder holds no Paddle inference model")
	}
	return &l, l.checkFiles()
}

func (l *listing) checkFiles() error {
	var total int64
	for _, f := range l.Files {
		if _, sum := f.checksum(); sum == "" || f.Size < 0 {
			return fmt.Errorf("the hub gives no size and checksum for %s", f.Name)
		}
		if total += min(f.Size, maxModelBytes+1); total > maxModelBytes {
			return fmt.Errorf("the model is past the limit of %d GiB", maxModelBytes>>30)
		}
	}
	return nil
}

func (f file) is(extensions ...string) bool { return slices.Contains(extensions, path.Ext(f.Name)) }

// checksum returns a hash, and what it must come to once the file has been written to it.
func (f file) checksum() (hash.Hash, string) {
	if f.Large != nil {
		return sha256.New(), f.Large.SHA256
	}
	blob := sha1.New()
	_, _ = fmt.Fprintf(blob, "blob %d\x00", f.Size)
	return blob, f.BlobID
}

var errChecksum = errors.New("the checksum")

func (f file) verify(contents io.ReaderAt) error {
	digest, want := f.checksum()
	if _, err := io.Copy(digest, io.NewSectionReader(contents, 0, math.MaxInt64)); err != nil {
		return err
	}
	if got := hex.EncodeToString(digest.Sum(nil)); got != want {
		return fmt.Errorf("%w is %s, want %s", errChecksum, got, want)
	}
	return nil
}
