package translate

import (
	_ "embed"
	"encoding/json"
	"sync"

	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/internal/legacy"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// targetVersion is the Paddle that legacy programs are written for: the last before PIR.
const targetVersion = 2006002

// targetJSON is written by target.py, which asks that Paddle.
//
//go:embed target.json
var targetJSON []byte

// targetOp is what the target defines of an op. Each slot says whether it is required.
type targetOp struct {
	In, Out map[string]bool
	Attrs   map[string]targetAttr
	// DTypes has a bit for the code of each dtype with a kernel. It is 0 for an op that needs none.
	DTypes uint32
}

// takes reports whether the op has a kernel for a value's dtype. Those for 16-bit floats are mostly on the GPU,
// which the table does not know, so they count as there.
func (o *targetOp) takes(v *ir.Value) bool {
	if v == nil {
		return false
	}
	dtype := v.Type.DType
	if len(v.Type.Items) > 0 {
		dtype = v.Type.Items[0].DType
	}
	return o.DTypes == 0 || dtype == tensor.Undefined || tensor.Halves.Has(dtype) || o.DTypes>>legacy.DTypeCode(dtype)&1 != 0
}

type targetAttr struct {
	Type    programdesc.AttrType
	Default any
	// Tensor says that the attribute may name variables in place of a value.
	Tensor bool
}

var targetOps = sync.OnceValue(func() (ops map[string]*targetOp) {
	if err := json.Unmarshal(targetJSON, &ops); err != nil {
		panic(err) // a fault in the embedded file, which every test run meets
	}
	return ops
})

// attrOf turns a JSON value into an attribute, or nil.
func attrOf(value any) ir.Attr {
	switch v := value.(type) {
	case bool:
		return ir.Bool(v)
	case float64:
		return ir.Float64(v)
	case string:
		return ir.String(v)
	case []any:
		items := make(ir.Array, len(v))
		for i, item := range v {
			items[i] = attrOf(item)
		}
		return items
	}
	return nil
}
