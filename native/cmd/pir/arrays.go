package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/atomicfile"
)

// readInputs reads the feeds from an .npz file, if one is named.
func readInputs(path string, feeds []core.Port) (map[string]*tensor.Tensor, error) {
	if path == "" {
		if len(feeds) > 0 {
			return nil, fmt.Errorf("the model needs the feeds %v: give them with --inputs FILE.npz", feeds)
		}
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	inputs, err := tensor.ReadNPZ(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, feed := range feeds {
		if given := inputs[feed.Name]; given != nil {
			inputs[feed.Name] = widened(given, feed.DType)
		}
	}
	return inputs, nil
}

// widened converts between the widths that NumPy chooses by itself and those that models want.
// Any other dtype, and integers that would not fit, are left for the session to refuse.
func widened(t *tensor.Tensor, want tensor.DType) *tensor.Tensor {
	both := tensor.Only(t.DType(), want)
	if both == tensor.Only(tensor.Float32, tensor.Float64) {
		return t.As(want)
	}
	if both == tensor.Only(tensor.Int32, tensor.Int64) && slices.Equal(t.As(want).Ints(), t.Ints()) {
		return t.As(want)
	}
	return t
}

// writeOutputs saves arrays under the keys "0", "1", ..., as a case's expected.npz has them.
func writeOutputs(path string, outputs []*tensor.Tensor) error {
	keys := make([]string, len(outputs))
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	return atomicfile.Write(atomicfile.File{Path: path, Write: func(w io.Writer) error { return tensor.WriteNPZ(w, keys, outputs) }})
}
