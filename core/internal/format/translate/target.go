package translate

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// targetVersion is the Paddle that legacy programs are written for: the last before PIR.
const targetVersion = 2006002

// targetText is written by target.py, which asks that Paddle. It is in the text form, which needs no other parser.
//
//go:embed target.pir
var targetText string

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
	Default ir.Attr
	// Tensor says that the attribute may name variables in place of a value.
	Tensor bool
}

var targetOps = sync.OnceValue(func() map[string]*targetOp {
	listed, err := ir.Parse(targetText, nil)
	if err != nil {
		panic(err) // a fault in the embedded file, which every test run meets
	}
	ops := map[string]*targetOp{}
	for o := range listed.Body.Ops() {
		ops[strings.TrimPrefix(o.Name, "legacy.")] = readTargetOp(o.Attrs)
	}
	return ops
})

func readTargetOp(facts ir.Attrs) *targetOp {
	dtypes, _ := attrconv.Int(facts["dtypes"])
	o := &targetOp{In: map[string]bool{}, Out: map[string]bool{}, Attrs: map[string]targetAttr{}, DTypes: uint32(dtypes)}
	for key, fact := range facts {
		switch kind, name, _ := strings.Cut(key, "."); kind {
		case "in":
			o.In[name] = fact == ir.Bool(true)
		case "out":
			o.Out[name] = fact == ir.Bool(true)
		case "attr":
			fields := append(ir.AsArray(fact), nil) // the default may be left out
			number, _ := attrconv.Int(fields[0])
			o.Attrs[name] = targetAttr{Type: programdesc.AttrType(number), Tensor: fields[1] == ir.Bool(true), Default: fields[2]}
		}
	}
	return o
}
