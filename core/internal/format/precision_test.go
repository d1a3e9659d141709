package format_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/format"
	"github.com/pir/pir/core/internal/format/pirjson"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/testenv"
)

// The conformance suite shows that inferred types are right. These tests show that they know each size that Paddle saved.

func TestCasesAreInferredAsPreciselyAsPaddleSavedThem(t *testing.T) {
	checkPrecision(t, "../../../internal/conformance/testdata")
}

func TestRealModelsAreInferredAsPreciselyAsPaddleSavedThem(t *testing.T) {
	dir := cmp.Or(os.Getenv("PIR_MODELS"), "../../../../shared/models")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("set PIR_MODELS to a folder of real models:", err)
	}
	checkPrecision(t, dir)
}

// savedGuesses holds, by reason, the cases in which Paddle saved a size that the program does not settle.
var savedGuesses = map[string][]string{
	"the size is given by a feed's values": {
		"decompose.zip/gather_axis_tensor", "ops-pir.zip/gather-7", "ops-legacy.zip/expand_v2-1", "ops-legacy.zip/reshape2-2",
		"ops-legacy.zip/top_k-2", "ops-legacy.zip/bilinear_interp-6", "ops-legacy.zip/bilinear_interp_v2-3",
		"ops-legacy.zip/nearest_interp-6", "ops-legacy.zip/nearest_interp_v2-3", "ops-more.zip/bilinear_interp-extra-3",
		"ops-more.zip/gather-legacy1", "ops-more.zip/strided_slice-legacy3",
	},
	"the size depends on sequence offsets, or on what an array holds": {
		"ops-more.zip/bipartite_match-x1", "ops-more.zip/legacy-bipartite_match-x1", "ops-more.zip/im2sequence-legacy-1",
		"ops-more.zip/lod_reset-legacy-1", "ops-more.zip/lod_reset-legacy-2", "ops-more.zip/sequence_pad-legacy-1", "ops-more.zip/slice_array-legacy1",
	},
	"the size follows from an unknown one": {"decompose.zip/diag_from_vector_dyn", "ops-pir.zip/cumsum-3"},
	"the number of boxes depends on the data": {
		"ops-legacy.zip/matrix_nms-1", "ops-legacy.zip/matrix_nms-2", "ops-legacy.zip/trap-nms-3",
		"ops-more.zip/collect_fpn_proposals-x1", "ops-more.zip/legacy-collect_fpn_proposals-x1",
	},
	"other ops compute Paddle 2's end of a backward slice": {"ops-more.zip/strided_slice-legacy1"},
	"the number of candidates depends on the data":         {"exports.zip/legacy-beam_search"},
	"without a box, the result is [[-1]]": {
		"ops-legacy.zip/multiclass_nms-1", "ops-legacy.zip/multiclass_nms-2", "ops-legacy.zip/trap-nms-4", "fluid-ssd-mobilenet",
		"ops-more.zip/legacy-multiclass_nms-x1",
	},
}

func checkPrecision(t *testing.T, dir string) {
	cases, err := conformance.Find(os.DirFS(dir), ".")
	require.NoError(t, err)
	guesses := slices.Concat(slices.Collect(maps.Values(savedGuesses))...)
	for i, c := range cases {
		if !testenv.Sampled(i) {
			continue
		}
		model, err := format.Load(c.FS, c.Dir, ops.Registry())
		require.NoError(t, err, c.Name)
		var vaguer []string
		for v, saved := range savedShapes(t, c.FS, model) {
			if v.NumUses() > 0 && v.Type.Kind == ir.Tensor && lessPrecise(v.Type.Shape, saved) {
				vaguer = append(vaguer, fmt.Sprintf("%s gives %v, saved as %v", v.Op().Name, v.Type.Shape, saved))
			}
		}
		if listed := slices.Contains(guesses, c.Name); listed != (vaguer != nil) {
			t.Errorf("%s: listed as a guess: %v; vaguer than saved: %q", c.Name, listed, vaguer[:min(len(vaguer), 3)])
		}
	}
}

func lessPrecise(inferred, saved tensor.Shape) bool {
	if !inferred.Admits(saved) {
		return false // the saved one is wrong
	}
	for i, size := range saved {
		if size >= 0 && inferred[i] < 0 {
			return true
		}
	}
	return false
}

func savedShapes(t *testing.T, fsys fs.FS, model *format.Model) map[*ir.Value]tensor.Shape {
	data, err := fs.ReadFile(fsys, model.Graph)
	require.NoError(t, err)
	var values []*ir.Value
	for o := range model.Program.Body.Walk() {
		values = append(values, o.Results()...)
	}
	shapes := map[*ir.Value]tensor.Shape{}
	if path.Ext(model.Graph) == ".json" {
		saved, _, err := pirjson.Read(data)
		require.NoError(t, err)
		inferred := slices.Collect(model.Program.Body.Walk())
		for i, o := range slices.Collect(saved.Body.Walk()) {
			for j, v := range o.Results() {
				shapes[inferred[i].Result(j)] = v.Type.Shape
			}
		}
		return shapes
	}
	desc, err := programdesc.Read(data)
	require.NoError(t, err)
	byName := map[string]tensor.Shape{}
	for _, block := range desc.Blocks {
		for _, variable := range block.Vars {
			byName[variable.Name] = variable.Type.Dims
		}
	}
	for _, v := range values {
		shapes[v] = byName[v.Name]
	}
	return shapes
}
