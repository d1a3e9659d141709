package passes

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/rewrite"
)

// order holds the constraints on the sequence of [Optimize].
var order = []struct {
	first, then rewrite.Pass
	because     string
}{
	{DeadCode, expand, "no rule expands a dead op, and rules count one as a reader"},
	{expand, fold, "an op without a kernel cannot be computed"},
	{fold, simplify, "a batch norm is folded only if its statistics are constants"},
	{simplify, layout, "the element-wise ops left of a batch norm work in any layout"},
	{layout, commonSubexpressions, "layout gives each reader a transpose or a split of its own"},
	{gatherFirst, commonSubexpressions, "the rows that it picks may be picked already"},
	{gatherFirst, fuseEpilogue, "it looks for plain matmuls"},
	{commonSubexpressions, mergeBranches, "the branches must read one transpose of their image"},
	{mergeBranches, fuseEpilogue, "an epilogue would take one branch as the residual of the other"},
	{layout, foldGates, "it looks for NHWC convolutions"},
	{commonSubexpressions, foldGates, "it counts the readers of a convolution"},
	{hoist, fuseEpilogue, "a fused matmul is not hoisted"},
	{hoist, fuseElementwise, "a chain would join loop-invariant ops to the others"},
	{layout, fuseEpilogue, "an epilogue needs the channels last"},
	{foldGates, fuseEpilogue, "it looks for plain convolutions, and leaves a matmul that can take an epilogue"},
	{fuseAttention, fuseEpilogue, "an epilogue would take the scale and the mask of the scores"},
	{pruneLoops, appendInPlace, "a cache that two variables hold would be copied for one of them"},
	{fuseAttention, appendInPlace, "only fused attention reads a cache where it lies"},
	{fuseRotary, narrowRows, "a slice would come between the ops that it looks for"},
	{narrowRows, fuseRMSNorm, "fused ops have no sharding rules"},
	{narrowRows, fuseAttention, "fused ops have no sharding rules"},
	{fuseRMSNorm, fuseElementwise, "a chain would hide the ops that it looks for"},
	{fuseRotary, fuseElementwise, "a chain would hide the ops that it looks for"},
	{fuseEpilogue, fuseElementwise, "a chain would take the ops that an epilogue gets for nothing"},
	{fuseWidening, fuseElementwise, "a chain would take the scale of a weight"},
	{fuseEpilogue, pruneChannels, "it looks for two convolutions with nothing between them"},
	{fuseEpilogue, sinkUpsampling, "the epilogue goes before the upsampling too"},
	{fuseEpilogue, sinkRepeats, "the residual that it leaves would keep a per-channel scale out of the epilogue"},
	{fuseWidening, sinkUpsampling, "it cuts up a filter as it is stored"},
	{fuseElementwise, DeadCode, "the weights that were folded away must be let go"},
}

func init() {
	if err := checkOrder(Optimize()); err != nil {
		panic(err) // a fault in the tables, which every test run meets
	}
}

// checkOrder reports the first constraint that a sequence breaks. Of a pass that runs twice, either run may meet one.
func checkOrder(sequence []rewrite.Pass) error {
	names := make([]string, len(sequence))
	for i, pass := range sequence {
		names[i] = pass.Name
	}
	for _, c := range order {
		for _, name := range []string{c.first.Name, c.then.Name} {
			if !slices.Contains(names, name) {
				return fmt.Errorf("the pass %s is missing", name)
			}
		}
		if !slices.Contains(names[slices.Index(names, c.first.Name):], c.then.Name) {
			return fmt.Errorf("%s must run before %s: %s", c.first.Name, c.then.Name, c.because)
		}
	}
	return nil
}
