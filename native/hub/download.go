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
	"slices"
)

// download completes a folder with the files of a commit. It copies those that the folders of other commits have too.
func (r *remote) download(ctx context.Context, l *listing, folder string, others []string) error {
	if err := l.removeOtherFiles(folder); err != nil {
		return err
	}
	var missing []file
	var done, total int64
	for _, f := range l.Files {
		if !slices.ContainsFunc(others, func(other string) bool { return ctx.Err() == nil && f.copyFrom(other, folder) }) {
			missing, total = append(missing, f), total+f.Size
		}
	}
	for _, f := range missing {
		path := "/" + r.repo + "/resolve/" + l.Commit + "/" + url.PathEscape(f.Name)
		if err := r.save(ctx, path, f, folder, func(size int64) { r.Progress(done+min(size, f.Size), total) }); err != nil {
			return fmt.Errorf("downloading %s: %v", f.Name, err) //nolint:errorlint // a commit that has gone since it was listed is no errNoRevision
		}
		done += f.Size
	}
	return nil
}

// removeOtherFiles clears a folder of what the download of another commit has left.
func (l *listing) removeOtherFiles(folder string) error {
	listed := map[string]bool{}
	for _, f := range l.Files {
		listed[f.Name] = true
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if !listed[entry.Name()] {
			err = cmp.Or(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}

// copyFrom reports whether another folder has the file unchanged, and it could be copied.
func (f file) copyFrom(other, folder string) bool {
	in, err := os.Open(filepath.Join(other, f.Name))
	if err != nil {
		return false
	}
	defer in.Close() //nolint:errcheck // it was only read
	if info, err := in.Stat(); err != nil || info.Size() != f.Size || f.verify(in) != nil {
		return false
	}
	out, err := os.Create(filepath.Join(folder, f.Name))
	if err != nil {
		return false
	}
	_, err = io.Copy(out, io.NewSectionReader(in, 0, f.Size))
	return cmp.Or(err, out.Sync(), out.Close()) == nil
}

// save downloads the rest of a file. If it fails, it leaves only a start that can be resumed.
func (r *remote) save(ctx context.Context, path string, f file, folder string, progress func(size int64)) error {
	disk, err := os.OpenFile(filepath.Join(folder, f.Name), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	out := &partialFile{file: disk, progress: progress}
	if out.size, err = disk.Seek(0, io.SeekEnd); err == nil {
		resumed := out.size > 0
		if err = r.complete(ctx, path, f, out); resumed && errors.Is(err, errChecksum) { // the start was damaged, or another commit's
			err = r.complete(ctx, path, f, out)
		}
	}
	if err = cmp.Or(err, disk.Sync(), disk.Close()); err != nil && out.size == 0 {
		_ = os.Remove(disk.Name())
	}
	return err
}

// complete empties a file whose checksum turns out wrong.
func (r *remote) complete(ctx context.Context, path string, f file, out *partialFile) error {
	silence := patience
	rest := func() error {
		return r.get(ctx, part{path: path, start: out.size, end: f.Size, patience: silence}, out)
	}
	furthest := out.size
	err := r.retry(ctx, func() (progressed bool, err error) {
		if out.size >= f.Size {
			return false, nil
		}
		if err = rest(); errors.Is(err, errCannotSeek) {
			if err = out.empty(); err == nil {
				err = rest()
			}
		}
		if errors.Is(err, errSilent) { // the hub has just given a listing, so it is only this transfer that has stalled
			err = &transient{error: err, spent: silence}
			silence *= 2 // a mirror may fetch all of a file before it sends any
		}
		progressed, furthest = out.size > furthest, max(furthest, out.size)
		return progressed, err
	})
	if err != nil {
		return err
	}
	if err := f.verify(out.file); err != nil {
		return errors.Join(err, out.empty())
	}
	out.progress(out.size)
	return nil
}

// partialFile is the start of a file, and takes the rest.
type partialFile struct {
	file     *os.File
	size     int64
	progress func(size int64)
}

func (p *partialFile) Write(data []byte) (int, error) {
	n, err := p.file.WriteAt(data, p.size)
	p.size += int64(n)
	p.progress(p.size)
	return n, err
}

func (p *partialFile) empty() error {
	p.size = 0
	return p.file.Truncate(0)
}
