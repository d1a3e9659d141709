//go:build paddle

package conformance_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

// A looseProgram runs in pir, and would not in Paddle if it were saved as it stands. It computes %out from the
// feeds %x0, %x1 and so on, which have these shapes in the run and unknown ones in the program.
type looseProgram struct {
	text   string
	shapes []tensor.Shape
}

func einsumOf(equation string, shapes ...tensor.Shape) looseProgram {
	operands := []string{"%x0", "%x1", "%x2"}[:len(shapes)]
	return looseProgram{fmt.Sprintf(`%%all = "builtin.combine"(%s)
		%%out, %%cache, %%shapes = "einsum"(%%all) {equation:%q}`, strings.Join(operands, ", "), equation), shapes}
}

// afterProposals continues from %rois and %probs, which are proposed for the one image %x0.
func afterProposals(text string) looseProgram {
	return looseProgram{`%size = "full"() {shape:[1,2],value:16,dtype:float32}
		%rois, %probs, %counts = "generate_proposals"(%x1, %x2, %size, %x3, %x3) {pre_nms_top_n:9,post_nms_top_n:5,nms_thresh:0.9,min_size:0,eta:1}
		` + text, []tensor.Shape{{1, 8, 4, 4}, {1, 2, 3, 3}, {1, 8, 3, 3}, {3, 3, 2, 4}}}
}

var loosePrograms = map[string]looseProgram{
	"linspace-from-shape": {`%sizes = "shape64"(%x0)
		%start = "full"() {shape:[1],value:-1,dtype:float32}
		%stop = "full"() {shape:[1],value:1,dtype:float32}
		%out = "linspace"(%start, %stop, %sizes)`, []tensor.Shape{{5}}},

	"einsum-ellipsis":  einsumOf("...ij,...jk->...ik", tensor.Shape{2, 1, 3, 4}, tensor.Shape{5, 4, 2}),
	"einsum-implicit":  einsumOf("Ij, jK", tensor.Shape{3, 4}, tensor.Shape{4, 2}),
	"einsum-broadcast": einsumOf("ij,ij->ij", tensor.Shape{3, 1}, tensor.Shape{1, 2}),
	"einsum-three":     einsumOf("iij,jk,kl->il", tensor.Shape{3, 3, 4}, tensor.Shape{4, 2}, tensor.Shape{2, 5}),

	"roi_align-after-proposals": afterProposals(`%out = "roi_align"(%x0, %rois) {pooled_height:2,pooled_width:2}`),
	"box_clip-after-proposals": afterProposals(`%info = "full"() {shape:[1,3],value:2,dtype:float32}
		%out = "box_clip"(%rois, %info)`),
	"roi_pool-after-pyramid": afterProposals(`%tables = "builtin.combine"(%rois)
		%scores = "builtin.combine"(%probs)
		%best, %kept = "collect_fpn_proposals"(%tables, %scores) {post_nms_topn:4}
		%levels, %sizes, %order = "distribute_fpn_proposals"(%best) {min_level:2,max_level:3,refer_level:3,refer_scale:1}
		%level = "builtin.slice"(%levels) {index:1}
		%out, %where = "roi_pool"(%x0, %level) {pooled_height:2,pooled_width:2}`),
	"roi_align-after-nms": {`%found = "legacy.multiclass_nms"(%x1, %x2) {score_threshold:0.1,nms_top_k:5,keep_top_k:3}
		%two = "full_int_array"() {value:[2]}
		%six = "full_int_array"() {value:[6]}
		%boxes = "slice"(%found, %two, %six) {axes:[1]}
		%out = "roi_align"(%x0, %boxes) {aligned:false}`, []tensor.Shape{{2, 3, 4, 4}, {2, 5, 4}, {2, 3, 5}}},
}

func (p looseProgram) build(t *testing.T) (*core.Model, map[string]*tensor.Tensor) {
	var text strings.Builder
	random, inputs := rand.New(rand.NewPCG(1, 2)), map[string]*tensor.Tensor{}
	for i, shape := range p.shapes {
		values := make([]float32, shape.Len())
		for j := range values {
			values[j] = random.Float32() + float32(j%4/2) // so that a box's corners are in order
		}
		inputs[fmt.Sprint("x", i)] = tensor.Must(tensor.New(values, shape...))
		fmt.Fprintf(&text, "%%x%d = \"data\"() {name:\"x%d\",shape:[-1%s],dtype:float32}\n", i, i, strings.Repeat(",-1", len(shape)-1))
	}
	text.WriteString(p.text + "\n" + `%fetched = "fetch"(%out) {name:"out",col:0}`)
	model, err := core.LoadFS(fstest.MapFS{"model.pir": {Data: []byte(text.String())}}, "model.pir")
	require.NoError(t, err)
	return model, inputs
}

func TestPaddlesRunWhatOnlyPIRTookAsItStood(t *testing.T) {
	for graph, python := range map[string]string{"model.pdmodel": os.Getenv("PIR_PADDLE2"), "model.json": os.Getenv("PIR_PADDLE3")} {
		require.NotEmpty(t, python, "run this through make test-paddle")
		var dirs []string
		root := t.TempDir()
		for name, program := range loosePrograms {
			model, inputs := program.build(t)
			dirs = append(dirs, filepath.Join(root, name))
			require.True(t, saveCase(t, model, inputs, filepath.Join(root, name, graph)), name)
		}
		runInPaddle(t, python, dirs)
	}
}
