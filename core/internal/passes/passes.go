// Package passes holds the built-in passes, and the order in which a session applies them.
package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/rewrite"
)

// Functionalize makes in-place ops plain. Every other pass needs it to have run.
var Functionalize = rewrite.Pass{Name: "functionalize", KeepsTypes: true, Run: func(c *rewrite.Context) error {
	if err := control.Functionalize(c.Program, c.Registry); err != nil {
		return err
	}
	return c.Program.Infer(c.Registry)
}}

// portable passes give programs that Paddle can run too.
var portable = []rewrite.Pass{expand, fold, simplify, layout, gatherFirst, commonSubexpressions, mergeBranches, foldGates, pruneLoops, hoist}

// fusions give ops of the dialect fused.
var fusions = []rewrite.Pass{
	fuseRotary, narrowRows, fuseRMSNorm, fuseAttention, appendInPlace, fuseEpilogue, fuseWidening,
	pruneChannels, sinkUpsampling, sinkRepeats, fuseElementwise,
}

// Required returns the passes without which a program cannot run. Dead code goes first, since no rule expands a dead op.
func Required() []rewrite.Pass { return []rewrite.Pass{DeadCode, expand} }

// Optimize returns the passes of a session, in order. See [order] for the reasons.
func Optimize() []rewrite.Pass {
	return slices.Concat([]rewrite.Pass{DeadCode}, portable, fusions, []rewrite.Pass{DeadCode})
}

// OptimizeForGPU leaves out a pass that would lose there, since a GPU's transposed convolution visits every tap for every pixel.
func OptimizeForGPU() []rewrite.Pass {
	return slices.DeleteFunc(Optimize(), func(p rewrite.Pass) bool { return p.Name == sinkRepeats.Name })
}

// All returns every pass that can be asked for by name.
func All() []rewrite.Pass {
	fuse := group("fuse", fusions)
	optimize := group("optimize", Optimize())
	return slices.Concat([]rewrite.Pass{Functionalize, DeadCode, Decompose(nil, nil, false)}, portable, fusions, []rewrite.Pass{fuse, optimize})
}

func group(name string, members []rewrite.Pass) rewrite.Pass {
	return rewrite.Pass{Name: name, KeepsTypes: true, Run: func(c *rewrite.Context) error { return c.Run(members...) }}
}
