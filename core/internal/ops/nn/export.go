package nn

import (
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// maxLegacyEpsilon is the largest that the batch_norm of Paddle 2.6.2 accepts.
const maxLegacyEpsilon = 1e-3

// exportBatchNorm names one variable for each running statistic and its update, as Paddle 2.6.2 demands.
// If the op does update them, that is a copy.
func exportBatchNorm(in *op.Args, m *legacy.Export) {
	if float32(in.Float("epsilon")) > maxLegacyEpsilon {
		m.Refuse("its batch_norm takes no epsilon above %v", maxLegacyEpsilon)
		return
	}
	if UsesRunningStatistics(in) && in.Op.Result(3).NumUses()+in.Op.Result(4).NumUses() > 0 {
		m.Refuse("it saves no statistics in inference")
		return
	}
	for _, slot := range []string{"Mean", "Variance"} {
		if !UsesRunningStatistics(in) {
			m.Inputs[slot] = m.B.Value("assign", m.Inputs[slot])
		}
		if updated := m.Outputs[slot+"Out"]; updated != nil {
			updated.ReplaceWith(m.Inputs[slot])
		}
		m.Outputs[slot+"Out"] = m.Inputs[slot]
	}
}

// maxUnpooling is the only kind of unpooling, which a legacy op must name all the same.
var maxUnpooling = ir.Attrs{"unpooling_type": ir.String("max")}
