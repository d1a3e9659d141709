package translate_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	desc "github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/internal/format/translate"
	"github.com/pir/pir/core/internal/ops"
)

// The time for an op should not grow with their number.
func BenchmarkThereAndBack(b *testing.B) {
	for _, count := range []int{1_000, 30_000} {
		source := legacyProgram(
			[]*desc.Op{legacyOp("feed -> Out=x", nil), legacyOp("while Condition=c", body(1)), legacyOp("fetch X=x", nil)},
			slices.Repeat([]*desc.Op{legacyOp("scale X=x -> Out=x", nil)}, count),
		)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				p, err := translate.ToPIR(source, ops.Registry())
				require.NoError(b, err)
				_, err = translate.ToLegacy(p, ops.Registry())
				require.NoError(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/legacy-op")
		})
	}
}
