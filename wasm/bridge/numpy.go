//go:build js

package main

import (
	"bytes"

	"github.com/pir/pir/core/tensor"
)

func readNPY(file []byte) (*tensor.Tensor, error) { return tensor.ReadNPY(bytes.NewReader(file)) }

func readNPZ(file []byte) (map[string]*tensor.Tensor, error) {
	return tensor.ReadNPZ(bytes.NewReader(file), int64(len(file)))
}

func writeNPZ(names []string, tensors []*tensor.Tensor) ([]byte, error) {
	var file bytes.Buffer
	err := tensor.WriteNPZ(&file, names, tensors)
	return file.Bytes(), err
}
