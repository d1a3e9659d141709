package params

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// The fields of the message TensorDesc.
const (
	dtypeField = 1
	dimsField  = 2
)

var errDamagedDesc = errors.New("this is not a Paddle weights file, or it is damaged: a tensor's description cannot be read")

// parseDesc reads a TensorDesc, whose dimensions may be packed or not.
func parseDesc(data []byte) (ir.Type, error) {
	code := -1
	var shape tensor.Shape
	for len(data) > 0 {
		field, kind, n := protowire.ConsumeField(data)
		if n < 0 {
			return ir.Type{}, errDamagedDesc
		}
		_, _, tagSize := protowire.ConsumeTag(data)
		numbers := data[tagSize:n]
		if kind == protowire.BytesType {
			numbers, _ = protowire.ConsumeBytes(numbers)
		}
		for len(numbers) > 0 && field <= dimsField {
			number, size := protowire.ConsumeVarint(numbers)
			if size < 0 || len(shape) > tensor.MaxRank {
				return ir.Type{}, errDamagedDesc
			}
			if field == dtypeField {
				code = int(number)
			} else {
				shape = append(shape, int(number))
			}
			numbers = numbers[size:]
		}
		data = data[n:]
	}
	if code < 0 {
		return ir.Type{}, errDamagedDesc
	}
	if legacy.DType(code) == tensor.Undefined {
		return ir.Type{}, fmt.Errorf("the file has the data type number %d, want one of %v", code, tensor.AllDTypes)
	}
	return ir.TensorOf(legacy.DType(code), shape...), nil
}

func formatDesc(t *tensor.Tensor) []byte {
	desc := appendField(nil, dtypeField, legacy.DTypeCode(t.DType()))
	for _, d := range t.Shape() {
		desc = appendField(desc, dimsField, d)
	}
	return desc
}

func appendField(out []byte, field protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(out, field, protowire.VarintType), uint64(value))
}
