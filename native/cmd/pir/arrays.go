package main

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/files/npzfile"
)

// readInputs reads the feeds from an .npz file, if one is named.
func readInputs(path string, feeds []core.Port) (map[string]*tensor.Tensor, error) {
	if path == "" {
		if len(feeds) > 0 {
			return nil, fmt.Errorf("the model needs the feeds %v: give them with --inputs FILE.npz", feeds)
		}
		return nil, nil
	}
	inputs, err := npzfile.Read(files.OS{}, path)
	if err != nil {
		return nil, err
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
