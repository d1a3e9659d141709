package params_test

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/format/params"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// fromPaddle returns the weights b = [3] and w = [1.5, -2] as Paddle 3.2.2 saved them.
func fromPaddle(t testing.TB) []byte {
	data, err := os.ReadFile("../testdata/paddle.pdiparams")
	require.NoError(t, err)
	return data
}

func floats(name string, shape ...int) params.Declared {
	return params.Declared{Name: name, Type: ir.TensorOf(tensor.Float32, shape...)}
}

var b, w = floats("b", 1), floats("w", 2)

func read(data []byte, declared ...params.Declared) ([]*tensor.Tensor, error) {
	return params.Read(bytes.NewReader(data), int64(len(data)), declared)
}

func write(t testing.TB, tensors ...*tensor.Tensor) []byte {
	var file bytes.Buffer
	require.NoError(t, params.Write(&file, tensors))
	return file.Bytes()
}

// withDesc returns a tensor's header around a TensorDesc.
func withDesc(desc string) []byte {
	return slices.Concat(make([]byte, 16), []byte{byte(len(desc)), 0, 0, 0}, []byte(desc))
}

func TestAgreesWithPaddleToTheByte(t *testing.T) {
	tensors, err := read(fromPaddle(t), b, w)
	require.NoError(t, err)
	assert.Equal(t, []float32{3}, tensor.Values[float32](tensors[0]))
	assert.Equal(t, []float32{1.5, -2}, tensor.Values[float32](tensors[1]))
	assert.Equal(t, fromPaddle(t), write(t, tensors...))
}

func TestLoDSurvives(t *testing.T) {
	divided := tensor.Must(tensor.Vector[float32](1, 2).WithLoD([]int{0, 2}, []int{0, 1, 2}))
	tensors, err := read(write(t, divided), w)
	require.NoError(t, err)
	assert.Equal(t, divided.LoD(), tensors[0].LoD())
}

func TestDeclarationsThatFit(t *testing.T) {
	_, err := read(fromPaddle(t), floats("b"), floats("w", tensor.Unknown))
	require.NoError(t, err)
	_, err = read(fromPaddle(t), b, floats("w", 1, 2))
	require.NoError(t, err)
	_, err = read(append(withDesc("\x08\x05\x12\x02\x01\x02"), make([]byte, 8)...), floats("packed", 1, 2))
	require.NoError(t, err)
}

func TestQuantisedWeightsBecomeTheFloatsThatAreDeclared(t *testing.T) {
	tensors, err := read(write(t, tensor.Vector[int8](-128, 127)), w)
	require.NoError(t, err)
	assert.Equal(t, tensor.Float32, tensors[0].DType())
	assert.Equal(t, []int{-128, 127}, tensors[0].Ints())

	_, err = read(write(t, tensor.Vector[int8](1, 2, 3)), w)
	assert.ErrorContains(t, err, "the file has tensor<3xi8>")
}

func TestAnotherModelsWeights(t *testing.T) {
	for message, declared := range map[string][]params.Declared{
		"parameter w: the file has tensor<2xf32>, the program wants tensor<3xf32>": {b, floats("w", 3)},
		"the program wants tensor<1xi32>":                                          {{Name: "b", Type: ir.TensorOf(tensor.Int32, 1)}},
		"ends after 2 of the program's 3 parameters":                               {b, w, w},
		"32 bytes follow the last":                                                 {b},
	} {
		_, err := read(fromPaddle(t), declared...)
		assert.ErrorContains(t, err, message)
	}
}

func TestDamagedFiles(t *testing.T) {
	for message, data := range map[string][]byte{
		`starts with "Entry not found"`: []byte("Entry not found"),
		"has the version 256":           append([]byte{0, 1}, make([]byte, 30)...),
		"or it is damaged":              make([]byte, 100),
		"LoD levels are past":           slices.Concat(make([]byte, 4), bytes.Repeat([]byte{0xff}, 8)),
		"data type number 32":           withDesc("\x08\x20"),
		"description cannot be read":    withDesc("\x08"),
		"takes 17179869184 bytes":       withDesc("\x08\x05\x10\x80\x80\x80\x80\x10"),
		"is past the limit of 64 GiB":   withDesc("\x08\x05\x10\x80\x80\x80\x80\x80\x10"),
	} {
		_, err := read(data, floats("any", tensor.Unknown))
		assert.ErrorContains(t, err, message)
	}
	whole := fromPaddle(t)
	for size := range len(whole) {
		_, err := read(whole[:size], b, w)
		require.ErrorContains(t, err, "cut off")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fromPaddle(f))
	f.Add(write(f, tensor.Scalar[float32](1), tensor.Must(tensor.Vector[float32](1, 2).WithLoD([]int{0, 1, 2}))))
	f.Fuzz(func(t *testing.T, data []byte) {
		declared := []params.Declared{b, floats("w", tensor.Unknown)}
		if tensors, err := read(data, declared...); err == nil {
			again, err := read(write(t, tensors...), declared...)
			require.NoError(t, err)
			require.Equal(t, write(t, tensors...), write(t, again...))
		}
	})
}
