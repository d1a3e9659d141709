package format

import (
	"bufio"
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/files/modelfile"
)

// openFile is a file whose start can be looked at before it is read.
type openFile struct {
	*bufio.Reader
	size int64
}

func (f *openFile) head() []byte {
	head, _ := f.Peek(files.HeadSize) // a failure to read shows again when the file is read
	return head
}

// withFile opens a file for use, unless it is one of those that people mistake for a model's.
func withFile(fsys fs.FS, name string, use func(*openFile) error) (err error) {
	info, err := fs.Stat(fsys, name)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("this is not a regular file")
	case info.Size() == 0:
		return errors.New("the file is empty")
	}
	plain, err := fsys.Open(name)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, plain.Close()) }()
	file := &openFile{Reader: bufio.NewReader(plain), size: info.Size()}
	if err := files.CheckPlaceholder(modelfile.ToUTF8(file.head())); err != nil {
		return err
	}
	if cause := mistaken(file.head()); cause != "" {
		return errors.New(cause)
	}
	return use(file)
}

// mistaken says what a file is, by its start, if it is a common thing that is no part of a model.
func mistaken(head []byte) string {
	const tarMagicAt = 257
	start := string(head)
	switch {
	case hasAnyPrefix(start, "\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05"):
		return "this is a training checkpoint (a Python pickle, as in .pdparams), not an inference model: export one with paddle.jit.save"
	case isONNX(head):
		return "this is an ONNX model, not a Paddle one"
	case hasAnyPrefix(start, "PK\x03\x04", "\x1f\x8b") || strings.HasPrefix(start[min(tarMagicAt, len(start)):], "ustar"):
		return "this is an archive: unpack it, and give the model's folder"
	}
	return ""
}

// isONNX looks for a small number in field 1, where a ProgramDesc has a block, and then for another field of ModelProto.
func isONNX(head []byte) bool {
	return len(head) > 2 && head[0] == 0x08 && head[1] < 0x20 && strings.IndexByte("\x12\x1a\x22\x28\x32\x3a\x42", head[2]) >= 0
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
