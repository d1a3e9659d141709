package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Output is a file to be written.
type Output struct {
	Path  string
	Write func(io.Writer) error
}

// WriteAtomic writes files of one folder, which it makes if need be. After an error or a kill at any point, the paths
// hold all the old contents or all the new. The first file is the one by which a reader finds the others.
func WriteAtomic(outputs ...Output) error {
	s, err := newStage(outputs[0].Path)
	if err != nil {
		return outputs[0].failed(err)
	}
	defer s.close()
	names := make([]string, len(outputs))
	for i, output := range outputs {
		names[i] = filepath.Base(output.Path)
		if err := output.writeTo(s.path(newFiles, names[i])); err != nil {
			return output.failed(err)
		}
	}
	if err := s.commit(names); err != nil {
		return outputs[0].failed(err)
	}
	return nil
}

func (f Output) writeTo(temporary string) error {
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(f.Path); err == nil {
		if !info.Mode().IsRegular() {
			return errors.New("it exists and is not a regular file")
		}
		mode = info.Mode().Perm() | 0o600 // a private file stays private
	}
	out, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if step(err) != nil {
		return err
	}
	buffered := bufio.NewWriter(out)
	if err = step(f.Write(buffered)); err == nil {
		err = step(buffered.Flush())
	}
	if err == nil {
		err = out.Sync()
	}
	return errors.Join(err, out.Close())
}

// failed names the file that the user asked for, not the temporary one.
func (f Output) failed(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.Path, err)
}
