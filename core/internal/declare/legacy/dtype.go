package legacy

import "github.com/pir/pir/core/tensor"

var dtypeByCode = map[int]tensor.DType{
	0: tensor.Bool, 1: tensor.Int16, 2: tensor.Int32, 3: tensor.Int64, 4: tensor.Float16, 5: tensor.Float32,
	6: tensor.Float64, 20: tensor.Uint8, 21: tensor.Int8, 22: tensor.BFloat16, 23: tensor.Complex64, 24: tensor.Complex128,
}

// DType returns the element type with a number of ProgramDesc's VarType, or Undefined.
func DType(code int) tensor.DType { return dtypeByCode[code] }

// DTypeCode is the inverse of [DType]. Undefined is -1.
func DTypeCode(dtype tensor.DType) int {
	for code, d := range dtypeByCode {
		if d == dtype {
			return code
		}
	}
	return -1
}
