package tensor_test

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/tensor"
)

// fromNumPy is compressed, and holds arange(24).reshape(2, 3, 4) as NumPy saves it in the form that each name says.
//
//go:embed testdata/numpy.npz
var fromNumPy []byte

func readNPZ(data []byte) (map[string]*tensor.Tensor, error) {
	return tensor.ReadNPZ(bytes.NewReader(data), int64(len(data)))
}

func writeNPZ(t require.TestingT, names []string, tensors ...*tensor.Tensor) []byte {
	var file bytes.Buffer
	require.NoError(t, tensor.WriteNPZ(&file, names, tensors))
	return file.Bytes()
}

func npy(descr, shape, data string) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s, }", descr, shape)
	return fmt.Sprintf("\x93NUMPY\x01\x00\x76\x00%-117s\n%s", header, data)
}

func TestReadsWhatNumPyWrites(t *testing.T) {
	arrays, err := readNPZ(fromNumPy)
	require.NoError(t, err)
	require.Len(t, arrays, 23)
	for name, array := range arrays {
		assert.Equal(t, strings.Fields(name)[0]+"[2, 3, 4]", array.String())
		for i, value := range tensor.Values[complex128](array) {
			require.Equal(t, complex(float64(i), 0), value, name)
		}
	}
}

func TestWritesWhatNumPyWrites(t *testing.T) {
	for want, array := range map[string]*tensor.Tensor{
		npy("'<i2'", "(2,)", "\x01\x00\x02\x00"): tensor.Vector[int16](1, 2),
		npy("'|b1'", "()", "\x01"):               tensor.Scalar(true),
		npy("'<u2'", "(0, 3)", ""):               tensor.Must(tensor.Zeros(tensor.BFloat16, 0, 3)),
	} {
		var file strings.Builder
		require.NoError(t, tensor.WriteNPY(&file, array))
		assert.Equal(t, want, file.String())
	}
}

func TestNPZRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dtype := rapid.SampledFrom(allDTypes[1:]).Draw(t, "dtype")
		shape := tensor.Shape(rapid.SliceOfN(rapid.IntRange(0, 3), 0, 4).Draw(t, "shape"))
		size := shape.Len() * dtype.Size()
		data := rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "data")
		name := rapid.String().Draw(t, "name")

		arrays, err := readNPZ(writeNPZ(t, []string{name}, tensor.Must(tensor.FromBytes(dtype, data, shape...))))
		require.NoError(t, err)
		require.Equal(t, dtype.String()+shape.String(), arrays[name].String())
		require.Equal(t, string(data), string(arrays[name].Bytes()))
	})
}

func TestLargeArrayArrivesWhole(t *testing.T) {
	data := bytes.Repeat([]byte("seven b"), 3<<20)
	arrays, err := readNPZ(writeNPZ(t, []string{"x"}, tensor.Vector(data...)))
	require.NoError(t, err)
	assert.True(t, bytes.Equal(data, arrays["x"].Bytes()))
}

func TestLoDTravelsBesideItsArray(t *testing.T) {
	rows := tensor.Vector[float32](1, 2, 3)
	for _, lod := range [][][]int{{{0, 0, 1, 3}}, {{0, 1, 3}, {0, 0, 2, 3}}} {
		arrays, err := readNPZ(writeNPZ(t, []string{"x"}, tensor.Must(rows.WithLoD(lod...))))
		require.NoError(t, err)
		assert.Len(t, arrays, 1)
		assert.Equal(t, lod, arrays["x"].LoD())
	}
	_, err := readNPZ(writeNPZ(t, []string{"x", "x.lod"}, rows, tensor.Vector[int32](0, 2)))
	assert.EqualError(t, err, `array "x.lod": LoD offsets [0 2] do not rise from 0 to 3`)
}

var wrongNPY = map[string]string{
	"is empty":                 "",
	"Python pickle":            "\x80\x04\x95",
	`it starts with "1,2,3"`:   "1,2,3",
	"version is 4":             "\x93NUMPY\x04\x00",
	"past the limit of 65536":  "\x93NUMPY\x02\x00\xff\xff\xff\xff",
	"pickled Python objects":   npy("'|O'", "(1,)", ""),
	"named fields":             npy("[('a', '<f4')]", "(1,)", ""),
	`NumPy type "<U3"`:         npy("'<U3'", "(1,)", ""),
	"cannot read the .npy":     npy("'<f4'", "(two,)", ""),
	"cannot have the shape":    npy("'<f4'", "(-1,)", ""),
	"past the limit of 64 GiB": npy("'<f4'", "(1000000, 1000000)", ""),
	"is cut off":               npy("'<f4'", "(100000, 100000)", "40 GB are claimed, and must not be allocated"),
}

func TestWrongNPY(t *testing.T) {
	for message, file := range wrongNPY {
		_, err := tensor.ReadNPY(strings.NewReader(file))
		assert.ErrorContains(t, err, message)
	}
	whole := npy("'<i2'", "(1,)", "ab")
	for size := 1; size < len(whole); size++ {
		_, err := tensor.ReadNPY(strings.NewReader(whole[:size]))
		require.ErrorContains(t, err, "cut off")
	}
}

func TestWrongNPZ(t *testing.T) {
	good := writeNPZ(t, []string{"x"}, tensor.Vector([]byte("payload")...))
	for message, file := range map[string][]byte{
		"is empty":            nil,
		"a single .npy array": []byte(npy("'<f4'", "(0,)", "")),
		"cut off or damaged":  good[:len(good)-30],
		"a Git LFS pointer":   []byte("version https://git-lfs.github.com/spec/v1"),
		"checksum":            bytes.Replace(good, []byte("payload"), []byte("PAYLOAD"), 1),
	} {
		_, err := readNPZ(file)
		assert.ErrorContains(t, err, message)
	}
	one := tensor.Scalar(1.0)
	assert.ErrorContains(t, tensor.WriteNPZ(io.Discard, []string{"a", "a"}, []*tensor.Tensor{one, one}), `two arrays have the name "a"`)
	assert.ErrorContains(t, tensor.WriteNPZ(io.Discard, nil, []*tensor.Tensor{one}), "0 names for 1 tensors")
}

func FuzzReadNPY(f *testing.F) {
	for _, file := range wrongNPY {
		f.Add(file)
	}
	f.Add(strings.Replace(npy("'>i2'", "(2, 2)", "abcdefgh"), "False", "True ", 1))
	f.Fuzz(func(t *testing.T, file string) {
		if array, err := tensor.ReadNPY(strings.NewReader(file)); err == nil {
			require.Len(t, array.Bytes(), array.Len()*array.DType().Size())
		}
	})
}

func FuzzReadNPZ(f *testing.F) {
	f.Add(writeNPZ(f, []string{"x", "x.lod"}, tensor.Vector(1.0, 2.0), tensor.Vector[int32](0, 1, 2)))
	f.Fuzz(func(t *testing.T, file []byte) {
		arrays, _ := readNPZ(file)
		for _, array := range arrays {
			require.Len(t, array.Bytes(), array.Len()*array.DType().Size())
		}
	})
}
