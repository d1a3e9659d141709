package tensor

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/internal/files"
)

const (
	npySuffix = ".npy"
	lodSuffix = ".lod"
)

// ReadNPZ reads the arrays of a NumPy .npz archive, compressed or not, by name.
// An array NAME.lod is not returned: it holds the sequence offsets of NAME, level after level, outermost first.
func ReadNPZ(r io.ReaderAt, size int64) (map[string]*Tensor, error) {
	archive, err := zip.NewReader(r, size)
	if errors.Is(err, zip.ErrFormat) {
		return nil, whyNoArchive(r)
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // the names never become paths
		return nil, err
	}
	if err := memory.Check(unpackedSize(archive)); err != nil {
		return nil, fmt.Errorf("the arrays are too large to unpack: %w", err)
	}
	tensors := make(map[string]*Tensor, len(archive.File))
	for _, entry := range archive.File {
		name := strings.TrimSuffix(entry.Name, npySuffix)
		if tensors[name] != nil {
			return nil, fmt.Errorf("two arrays have the name %q", name)
		}
		if tensors[name], err = readEntry(entry); err != nil {
			return nil, fmt.Errorf("array %q: %w", name, err)
		}
	}
	if err := attachLoD(tensors); err != nil {
		return nil, err
	}
	return tensors, nil
}

// WriteNPZ writes tensors as a NumPy .npz archive, in the order given. The sequence offsets of a tensor NAME that has
// any become the array NAME.lod. Those follow all the tensors, which thus keep their positions.
func WriteNPZ(w io.Writer, names []string, tensors []*Tensor) error {
	if len(names) != len(tensors) {
		return fmt.Errorf("got %d names for %d tensors", len(names), len(tensors))
	}
	names, tensors = slices.Clip(names), slices.Clip(tensors)
	for i, t := range tensors {
		if t == nil {
			return fmt.Errorf("the tensor %q is nil", names[i])
		}
		if len(t.lod) > 0 {
			names, tensors = append(names, names[i]+lodSuffix), append(tensors, joinLevels(t.lod))
		}
	}
	archive := zip.NewWriter(w)
	written := make(map[string]bool, len(names))
	for i, name := range names {
		if written[name] {
			return fmt.Errorf("two arrays have the name %q", name)
		}
		written[name] = true
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name + npySuffix, Method: zip.Store})
		if err != nil {
			return err
		}
		if err := WriteNPY(entry, tensors[i]); err != nil {
			return err
		}
	}
	return archive.Close()
}

// unpackedSize goes by the archive's own word, to which package zip holds each entry.
func unpackedSize(archive *zip.Reader) int {
	size := 0
	for _, entry := range archive.File {
		size += int(min(entry.UncompressedSize64, MaxBytes))
	}
	return size
}

func whyNoArchive(r io.ReaderAt) error {
	start := make([]byte, files.HeadSize)
	n, _ := r.ReadAt(start, 0)
	if err := files.CheckPlaceholder(start[:n]); err != nil {
		return err
	}
	switch head := string(start[:min(n, len(npyMagic))]); {
	case n == 0:
		return errors.New("the .npz archive is empty")
	case head == npyMagic:
		return errors.New("this is a single .npy array, want a .npz archive: save it with numpy.savez(file, NAME=array)")
	case strings.HasPrefix(head, "PK"):
		return errors.New("the .npz archive is cut off or damaged")
	default:
		return fmt.Errorf("this is not a .npz archive: it starts with %q", head)
	}
}

func readEntry(entry *zip.File) (*Tensor, error) {
	r, err := entry.Open()
	if err != nil {
		return nil, err
	}
	t, err := ReadNPY(r)
	if err != nil {
		return nil, err
	}
	// The checksum is compared only on reaching the entry's end.
	switch _, err := io.CopyN(io.Discard, r, 1); {
	case err == nil:
		return nil, fmt.Errorf("it has more data than %v holds", t)
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return t, r.Close()
}

func attachLoD(tensors map[string]*Tensor) error {
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		t, offsets := tensors[name], tensors[name+lodSuffix]
		if t == nil || offsets == nil {
			continue
		}
		if !Ints.Has(offsets.dtype) {
			return fmt.Errorf("array %q is %v, want integer offsets", name+lodSuffix, offsets)
		}
		divided, err := t.WithLoD(splitLevels(offsets.Ints())...)
		if err != nil {
			return fmt.Errorf("array %q: %w", name+lodSuffix, err)
		}
		tensors[name] = divided
		delete(tensors, name+lodSuffix)
	}
	return nil
}

// splitLevels starts a level wherever the offsets fall back to 0.
func splitLevels(offsets []int) [][]int {
	var levels [][]int
	start := 0
	for i := 1; i < len(offsets); i++ {
		if offsets[i] == 0 && offsets[i-1] > 0 {
			levels = append(levels, offsets[start:i:i])
			start = i
		}
	}
	return append(levels, offsets[start:])
}

func joinLevels(levels [][]int) *Tensor {
	return Vector(mapped(slices.Concat(levels...), func(offset int) int64 { return int64(offset) })...)
}
