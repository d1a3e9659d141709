package passes

import (
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

// expand replaces each op that has no kernel by its decomposition.
var expand = rewrite.Greedy("expand", rewrite.Rule{Name: "no-kernel", Apply: func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	if len(in.Schema.Kernels) > 0 || in.Schema.Decompose == nil {
		return nil
	}
	return in.Schema.Decompose(r.Builder, in)
}})
