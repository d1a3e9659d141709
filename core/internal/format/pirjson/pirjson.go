// Package pirjson reads and writes the JSON in which Paddle 3 saves a program.
package pirjson

import (
	"slices"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// NewestVersion is the last version of the format that can be read: that of Paddle 3.3.
const NewestVersion = 4

// WrittenVersion is that of Paddle 3.2.
const WrittenVersion = 3

// MaxBytes is the size of the largest text that can be read.
const MaxBytes = 256 << 20

// dialects holds the name of each dialect at the number that stands for it in a file.
var dialects = []string{"builtin", "pd_op", "cf", "custom_op", "pd_dist"}

// A parameter op has a short form of its own, in which these flags are 0 or 1.
const parameterTag = "p"

var (
	parameterFlags = []string{"is_distributed", "is_parameter", "need_clip"}
	resultFlags    = []string{"persistable", "stop_gradient", "trainable"}
)

// flagIsSet reads a flag of an op that has one result.
func flagIsSet(op *ir.Op, name string) bool {
	flag, _ := attrconv.Ints(op.Attrs[name])
	return slices.Equal(flag, []int{1})
}

// The tags of types.
const (
	tagAbsent      = "NULL"
	tagTensor      = "0.t_dtensor"
	tagVector      = "0.t_vec"
	tagTensorArray = "1.t_dense_tensor_array"
)

var elementTags = []string{
	tensor.Undefined: "0.t_undefined", tensor.Bool: "0.t_bool", tensor.Uint8: "0.t_ui8",
	tensor.Int8: "0.t_i8", tensor.Int16: "0.t_i16", tensor.Int32: "0.t_i32", tensor.Int64: "0.t_i64",
	tensor.Float16: "0.t_f16", tensor.BFloat16: "0.t_bf16", tensor.Float32: "0.t_f32", tensor.Float64: "0.t_f64",
	tensor.Complex64: "0.t_c64", tensor.Complex128: "0.t_c128",
}

// The tags of attributes.
const (
	tagBool       = "0.a_bool"
	tagInt32      = "0.a_i32"
	tagInt64      = "0.a_i64"
	tagFloat32    = "0.a_f32"
	tagFloat64    = "0.a_f64"
	tagComplex64  = "0.a_c64"
	tagComplex128 = "0.a_c128"
	tagString     = "0.a_str"
	tagArray      = "0.a_array"
	tagIntArray   = "1.a_intarray"
	tagScalar     = "1.a_scalar"
	tagDataType   = "1.a_dtype"
	tagPlace      = "1.a_place"
)

const undefinedDType = "Undefined(ALL_DTYPE)"
