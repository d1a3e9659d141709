package autodiff

import (
	"maps"
	"slices"

	"github.com/pir/pir/core/internal/ops/nn"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// maxFanIn is the most weights for each output channel at which a filter is likely to be smaller than the images.
const maxFanIn = 256

// FoldBatchNorms moves each batch norm with fixed statistics from the images that a convolution gives to its filter.
// The gradients are the same, but the batch norm's part in them then takes no trip through those images.
// The stops must be settled. The ops that are replaced remain, unread.
func FoldBatchNorms(p *ir.Program, registry *op.Registry) error {
	b := ir.NewBuilder(registry, p.Body)
	for _, o := range slices.Collect(p.Body.Ops()) {
		if o.Name != "pd_op.batch_norm" {
			continue
		}
		norm := registry.Args(o)
		if conv := foldableInto(registry, norm); conv != nil {
			fold(b.Before(o), conv, norm)
		}
	}
	return b.Err()
}

// foldableInto returns the convolution that can take a batch norm, or nil.
func foldableInto(registry *op.Registry, norm *op.Args) *op.Args {
	images := norm.Value("x")
	source := images.Op()
	if source == nil || source.Name != "pd_op.conv2d" && source.Name != "pd_op.depthwise_conv2d" {
		return nil
	}
	conv := registry.Args(source)
	filter, dtype := conv.Shape("filter"), conv.DType("filter")
	small := filter.Known() && filter[1:].Len() <= maxFanIn
	alone := images.NumUses() == 1 && stopFlag(images) != ir.Bool(true) && !slices.ContainsFunc(norm.Op.Results()[1:], isRead)
	if !small || !alone || !nn.UsesRunningStatistics(norm) || conv.Layout() != norm.Layout() || lowering.ComputeType(dtype) != dtype {
		return nil
	}
	return conv
}

func isRead(v *ir.Value) bool { return v.NumUses() > 0 }

// fold has batch_norm itself scale the filter and make the bias, so that its rule gives their gradients.
func fold(b *ir.Builder, conv, norm *op.Args) {
	filter := conv.Shape("filter")
	normalize := func(x, mean, bias *ir.Value) *ir.Value {
		rows := b.Value("reshape", x, []int{1, filter[0], -1})
		return b.Value("batch_norm", rows, mean, norm.Value("variance"), norm.Value("scale"), bias, ir.Named{"is_test": true, "epsilon": norm.Float("epsilon")})
	}
	zeros := b.Value("full_like", norm.Value("mean"), 0, conv.DType("filter"))
	scaled := b.Value("reshape", normalize(conv.Value("filter"), zeros, nil), []int(filter))
	perChannel := []int{1, -1, 1, 1}
	if norm.Layout() == op.ChannelsLast {
		perChannel = []int{1, 1, 1, -1}
	}
	bias := b.Value("reshape", normalize(zeros, norm.Value("mean"), norm.Value("bias")), perChannel)
	sums := b.Insert(ir.NewOp(conv.Op.Name, []*ir.Value{conv.Value("x"), scaled}, maps.Clone(conv.Op.Attrs)))
	if b.Err() != nil {
		return
	}
	if sum := b.Op("add", sums.Result(0), bias); sum != nil {
		old := norm.Op.Result(0)
		sum.Attrs[stopAttr], sum.Result(0).Name = ir.Array{stopFlag(old)}, old.Name
		old.ReplaceWith(sum.Result(0))
	}
}
