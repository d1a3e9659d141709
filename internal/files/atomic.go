package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
)

// Output is a file to be written.
type Output struct {
	Path  string
	Write func(io.Writer) error
}

// WriteAtomic writes each file under a temporary name, and renames them only when all are whole.
func WriteAtomic(files ...Output) error {
	suffix := fmt.Sprintf(".%08x.tmp", rand.Uint32())
	for _, file := range files {
		defer os.Remove(file.Path + suffix) //nolint:errcheck // it is gone after the rename
		if err := file.stage(file.Path + suffix); err != nil {
			return file.failed(err)
		}
	}
	for _, file := range files {
		if err := os.Rename(file.Path+suffix, file.Path); err != nil {
			return file.failed(err)
		}
	}
	return nil
}

func (f Output) stage(temporary string) error {
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(f.Path); err == nil {
		if !info.Mode().IsRegular() {
			return errors.New("it exists and is not a regular file")
		}
		mode = info.Mode().Perm() | 0o600 // a private file stays private
	}
	out, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(out)
	if err = f.Write(buffered); err == nil {
		err = buffered.Flush()
	}
	return errors.Join(err, out.Close())
}

// failed names the file that the user asked for, not the temporary one.
func (f Output) failed(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.Path, err)
}
