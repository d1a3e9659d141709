package files_test

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/files"
)

// pack writes an archive in which each file holds its own name.
func pack(t testing.TB, headers ...tar.Header) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, header := range headers {
		var contents string
		if header.Typeflag == 0 {
			contents = header.Name
		}
		header.Size = int64(len(contents))
		require.NoError(t, w.WriteHeader(&header))
		_, err := w.Write([]byte(contents))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return archive.Bytes()
}

// stream hides that its files can seek, as those in a zip archive cannot.
type stream struct{ fs.FS }

func (s stream) Open(name string) (fs.File, error) {
	file, err := s.FS.Open(name)
	return struct{ fs.File }{file}, err
}

func TestEnterShowsOnlyPlainFiles(t *testing.T) {
	outer := fstest.MapFS{"secret": {}, "in/m.tar": {Data: pack(t,
		tar.Header{Name: "./", Typeflag: tar.TypeDir},
		tar.Header{Name: "._model"},
		tar.Header{Name: "./model/graph"},
		tar.Header{Name: "model/more/weights"},
		tar.Header{Name: "model/soft", Typeflag: tar.TypeSymlink, Linkname: "../../secret"},
		tar.Header{Name: "model/hard", Typeflag: tar.TypeLink, Linkname: "secret"},
	)}}
	for _, fsys := range []fs.FS{outer, stream{outer}} {
		inner, name, err := files.EnterTar(fsys, "in/m.tar")
		require.NoError(t, err)
		require.Equal(t, "in/m.tar/model", name)
		folder, err := fs.Sub(inner, name)
		require.NoError(t, err)
		require.NoError(t, fstest.TestFS(folder, "graph", "more/weights"))
		contents, err := fs.ReadFile(folder, "more/weights")
		require.NoError(t, err)
		assert.Equal(t, "model/more/weights", string(contents))
		for _, hidden := range []string{name + "/soft", name + "/hard", name + "/../../../secret", "secret"} {
			_, err := inner.Open(hidden)
			assert.ErrorIs(t, err, fs.ErrNotExist, hidden)
		}
	}
}

func TestEnterTakesAPathIntoAnArchive(t *testing.T) {
	outer := fstest.MapFS{"m.TAR": {Data: pack(t, tar.Header{Name: "a/x"}, tar.Header{Name: "b/x"})}, "folder.tar/b/x": {Data: []byte("b/x")}}
	for _, path := range []string{"m.TAR/b/x", "folder.tar/b/x"} {
		inner, name, err := files.EnterTar(outer, path)
		require.NoError(t, err)
		contents, err := fs.ReadFile(inner, name)
		require.NoError(t, err)
		assert.Equal(t, "b/x", string(contents))
	}
}

func TestEnterRefuses(t *testing.T) {
	for message, archive := range map[string][]byte{
		`"../x" points outside`:   pack(t, tar.Header{Name: "../x"}),
		`"/x" points outside`:     pack(t, tar.Header{Name: "/x"}),
		"both a file and":         pack(t, tar.Header{Name: "x"}, tar.Header{Name: "x/y"}),
		"cut off":                 pack(t, tar.Header{Name: "weights"})[:515],
		"not an uncompressed tar": bytes.Repeat([]byte("\x1f\x8b"), 600),
		"an HTML or XML page":     []byte("<html>"),
		"a Git LFS pointer":       []byte("version https://git-lfs.github.com/spec/v1"),
		"is empty":                nil,
	} {
		_, _, err := files.EnterTar(fstest.MapFS{"m.tar": {Data: archive}}, "m.tar")
		assert.ErrorContains(t, err, message)
	}
}

// FuzzEnter wants each file that is listed to be whole, and to lie within the archive.
func FuzzEnter(f *testing.F) {
	f.Add(pack(f, tar.Header{Name: "m/graph"}, tar.Header{Name: "m/模型", Format: tar.FormatPAX}))
	f.Fuzz(func(t *testing.T, archive []byte) {
		inner, _, err := files.EnterTar(fstest.MapFS{"m.tar": {Data: archive}}, "m.tar")
		if err != nil {
			return
		}
		require.NoError(t, fs.WalkDir(inner, "m.tar", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			require.True(t, strings.HasPrefix(name, "m.tar/"), name)
			info, err := entry.Info()
			require.NoError(t, err)
			contents, err := fs.ReadFile(inner, name)
			require.Len(t, contents, int(info.Size()))
			return err
		}))
	})
}
