package imagefile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision/internal/imagefile"
)

func read(t *testing.T, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return data
}

// kinds returns the files of testdata/record.py, and OpenCV's pixels for each.
func kinds(t *testing.T) (files map[string][]byte, pixels map[string]*tensor.Tensor) {
	data := read(t, "kinds.npz")
	arrays, err := tensor.ReadNPZ(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	files, pixels = map[string][]byte{}, map[string]*tensor.Tensor{}
	for key, array := range arrays {
		if name, ok := strings.CutSuffix(key, " pixels"); ok {
			files[name], pixels[name] = arrays[name].Bytes(), array
		}
	}
	require.NotEmpty(t, files)
	return files, pixels
}

func decode(data []byte) (*imagefile.Page, error) {
	file, err := imagefile.Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return file.Page(0)
}

func TestEveryKindDecodesAsInOpenCV(t *testing.T) {
	files, pixels := kinds(t)
	for name, want := range pixels {
		page, err := decode(files[name])
		require.NoError(t, err, name)
		require.Equal(t, image.Rect(0, 0, want.Shape()[1], want.Shape()[0]), page.Image.Bounds(), name)
		var worst uint8
		for i, level := range want.Bytes() {
			worst = max(worst, max(level, page.Image.Pix[i])-min(level, page.Image.Pix[i]))
		}
		assert.LessOrEqual(t, int(worst), 3, name)
	}
}

func TestAFileThatIsCutOffSaysSo(t *testing.T) {
	files, _ := kinds(t)
	for name, file := range files {
		_, err := decode(file[:len(file)/3])
		assert.ErrorContains(t, err, "is cut off", name)
	}
}

func TestDamageNeverPanics(t *testing.T) {
	files, _ := kinds(t)
	flips := 120
	if testing.Short() {
		flips = 12
	}
	for name, file := range files {
		for at := 0; at < len(file) && !strings.Contains(name, "runs"); at += 1 + len(file)/flips {
			damaged := slices.Clone(file)
			damaged[at] ^= 0x05
			assert.NotPanics(t, func() { _, _ = decode(damaged); _, _ = decode(file[:at]) }, "%s at %d", name, at)
		}
	}
}

func TestAJPEGMayLackItsEndMarkerButNoScan(t *testing.T) {
	files, _ := kinds(t)
	for _, name := range []string{"baseline.jpg", "progressive-restarts.jpg"} {
		file := files[name]
		whole, err := decode(file)
		require.NoError(t, err)
		for _, lost := range []int{1, 2} {
			page, err := decode(file[:len(file)-lost])
			require.NoError(t, err, name)
			assert.Equal(t, whole.Image, page.Image, name)
		}
		for _, end := range []int{bytes.LastIndex(file, []byte("\xff\xda")), len(file) - 8} {
			_, err = decode(file[:end])
			assert.EqualError(t, err, "the JPEG is cut off", name)
		}
	}
}

func TestAFrameOfMotionJPEGTakesTheStandardTables(t *testing.T) {
	files, _ := kinds(t)
	file := files["baseline.jpg"]
	want, err := decode(file)
	require.NoError(t, err)
	got, err := decode(slices.Concat(file[:bytes.Index(file, []byte("\xff\xc4"))], file[bytes.Index(file, []byte("\xff\xda")):]))
	require.NoError(t, err)
	assert.Equal(t, want.Image, got.Image)
}

func TestARareKindIsRefusedByName(t *testing.T) {
	files, _ := kinds(t)
	_, err := decode(bytes.Replace(files["baseline.jpg"], []byte("\xff\xc0"), []byte("\xff\xc9"), 1))
	assert.EqualError(t, err, "this kind of JPEG is not supported: arithmetic coding")
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	_, err = decode([]byte("\x00\x00\x00\x18ftypheic\x00\x00\x00\x00"))
	assert.ErrorContains(t, err, "HEIC images are not supported")
}

func TestASmallFileCannotAskForEndlessWork(t *testing.T) {
	files, _ := kinds(t)
	jpeg := files["progressive-restarts.jpg"]
	lastScan := jpeg[bytes.LastIndex(jpeg, []byte("\xff\xda")) : len(jpeg)-2]
	_, err := decode(slices.Concat(jpeg[:len(jpeg)-2], bytes.Repeat(lastScan, 100), []byte("\xff\xd9")))
	assert.ErrorContains(t, err, "more than 100 scans")

	tiff := []byte("II*\x00\x08\x00\x00\x00\x04\x00")
	for _, entry := range [][2]uint32{{256, 1}, {257, 1 << 26}, {322, 4096}, {323, 1 << 26}} { // a thin image in one vast tile
		tiff = append(binary.LittleEndian.AppendUint16(tiff, uint16(entry[0])), "\x04\x00\x01\x00\x00\x00"...)
		tiff = binary.LittleEndian.AppendUint32(tiff, entry[1])
	}
	_, err = decode(tiff)
	assert.ErrorContains(t, err, "its tiles are 4096x67108864")
}

func TestAGarbledRowOfAFaxCostsOnlyThatRow(t *testing.T) {
	files, _ := kinds(t)
	want, err := decode(files["group3.tif"])
	require.NoError(t, err)
	file := slices.Clone(files["group3.tif"])
	file[100] ^= 0x10
	got, err := decode(file)
	require.NoError(t, err)
	differing := 0
	for y := range want.Image.Height {
		if !bytes.Equal(want.Image.Row(y), got.Image.Row(y)) {
			differing++
		}
	}
	assert.Equal(t, 1, differing)
}

func TestEveryPageOfATIFFIsThere(t *testing.T) {
	data := read(t, "fax.tif")
	file, err := imagefile.Open(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	seen := map[string]bool{}
	for i := range file.Len() {
		page, err := file.Page(i)
		require.NoError(t, err)
		seen[string(page.Image.Pix)] = true
	}
	assert.Len(t, seen, 3)

	file, err = imagefile.Open(bytes.NewReader(data), int64(len(data))*3/4)
	require.NoError(t, err)
	_, err = file.Page(0)
	assert.NoError(t, err)
	_, err = file.Page(file.Len() - 1)
	assert.EqualError(t, err, "the TIFF is cut off")
}
