package translate

import (
	"strings"

	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/op"
)

// customAttrTypes gives the legacy type for each type in a custom op's signature.
var customAttrTypes = map[string]programdesc.AttrType{
	"bool": programdesc.Boolean, "bool[]": programdesc.Booleans,
	"int": programdesc.Int, "int[]": programdesc.Ints,
	"int64": programdesc.Long, "int64[]": programdesc.Longs,
	"float": programdesc.Float, "float[]": programdesc.Floats,
	"double": programdesc.Float64, "double[]": programdesc.Float64s,
	"str": programdesc.String, "str[]": programdesc.Strings,
}

// target returns what the target defines of the op being written, or nil.
// It defines a custom op as that is declared, once the op's library is loaded.
func (m *opExport) target() *targetOp {
	schema := m.in.Schema
	if known := targetOps()[m.Type]; known != nil || !strings.HasPrefix(schema.Name, "custom_op.") {
		return known
	}
	target := &targetOp{In: map[string]bool{}, Out: map[string]bool{}, Attrs: map[string]targetAttr{}}
	for _, p := range schema.Params {
		for _, name := range legacyNames(m.form, p.Name) {
			if p.Role < op.Mutable {
				target.In[name] = !p.Optional
			} else if kind, ok := customAttrTypes[p.Type]; ok {
				target.Attrs[name] = targetAttr{Type: kind}
			}
		}
	}
	for _, result := range schema.Results {
		for _, name := range legacyNames(m.form, result.Name) {
			target.Out[name] = false
		}
	}
	return target
}
