package vision_test

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision"
)

// canned is a model that gives set outputs, and keeps what it was last fed.
type canned struct {
	inputs  []core.Port
	outputs []*tensor.Tensor
	fed     map[string]*tensor.Tensor
}

func answering(outputs ...*tensor.Tensor) *canned {
	return &canned{inputs: []core.Port{{Name: "x", DType: tensor.Float32, Shape: tensor.Shape{-1, 3, -1, -1}}}, outputs: outputs}
}

func (c *canned) taking(names ...string) *canned {
	for _, name := range names {
		c.inputs = append(c.inputs, core.Port{Name: name, DType: tensor.Float32, Shape: tensor.Shape{-1, 2}})
	}
	return c
}

func (c *canned) Inputs() []core.Port { return c.inputs }

func (c *canned) Outputs() []core.Port { return []core.Port{{Shape: c.outputs[0].Shape()}} }

func (c *canned) Run(_ context.Context, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	c.fed = inputs
	return c.outputs, nil
}

func floats(values []float32, shape ...int) *tensor.Tensor {
	return tensor.Must(tensor.New(values, shape...))
}

func zeros(shape ...int) *tensor.Tensor { return tensor.Must(tensor.Zeros(tensor.Float32, shape...)) }

// plain returns an image whose red, green and blue are 1, 0.2 and 0.
func plain(width, height int) image.Image {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Rect, image.NewUniform(color.RGBA{255, 51, 0, 255}), image.Point{}, draw.Src)
	return img
}

func describe(model vision.Runner, yml string, options vision.Options) (*vision.Predictor, error) {
	if yml == "" {
		return vision.New(model, nil, "", options)
	}
	return vision.New(model, fstest.MapFS{"m/inference.yml": {Data: []byte(yml)}}, "m", options)
}

func predict(t *testing.T, model vision.Runner, yml string, options vision.Options, img image.Image) *vision.Result {
	t.Helper()
	predictor, err := describe(model, yml, options)
	require.NoError(t, err)
	result, err := predictor.Predict(t.Context(), img)
	require.NoError(t, err)
	return result
}

const sample = "../../examples/sample/"

func TestReadTextDropsRepeatsAndBlanks(t *testing.T) {
	path := []int{1, 1, 0, 1, 3, 2, 2}
	scores := zeros(1, len(path), 4)
	for i, class := range path {
		tensor.Values[float32](scores)[4*i+class] = 1 - float32(i)/8
	}
	result := predict(t, answering(scores), "", vision.Options{Task: vision.ReadText, Labels: []string{"a", "b"}}, plain(9, 4))
	assert.Equal(t, []vision.Line{{Text: "aa b", Score: 0.625, Box: [4][2]int{{0, 0}, {9, 0}, {9, 4}, {0, 4}}}}, result.Lines)
}

func TestClassify(t *testing.T) {
	const yml = "PreProcess: {transform_ops: []}\nPostProcess: {Topk: {topk: 2, label_list: [cat, 007, 'no']}}"
	model := answering(floats([]float32{0.1, 0.6, 0.3}, 1, 3))
	assert.Equal(t, "0.600\t007\n0.300\tno", predict(t, model, yml, vision.Options{}, plain(4, 4)).String())
	assert.Equal(t, "0.600\tb", predict(t, model, yml, vision.Options{TopK: 1, Labels: []string{"a", "b", "c"}}, plain(4, 4)).String())
}

func TestDetectTellsTheModelItsScale(t *testing.T) {
	const yml = "Preprocess: [{type: Resize, target_size: [50, 40], keep_ratio: false}, {type: PadStride, stride: 32}]\nlabel_list: [a, b]"
	model := answering(floats([]float32{0, 0.6, -5, 2, 30, 40, 0, 0.4, 0, 0, 9, 9, 1, 0.9, 1, 2, 300, 4}, 3, 6)).taking("im_shape", "scale_factor")
	assert.Equal(t, "0.900\t1,2 160,4\tb\n0.600\t0,2 30,40\ta", predict(t, model, yml, vision.Options{}, plain(160, 100)).String())
	assert.Equal(t, []float32{50, 40}, tensor.Values[float32](model.fed["im_shape"]))
	assert.Equal(t, []float32{0.5, 0.25}, tensor.Values[float32](model.fed["scale_factor"]))
}

func TestDetectScalesRelativeBoxes(t *testing.T) {
	options := vision.Options{Task: vision.Detect}
	model := answering(floats([]float32{2, 0.9, 0.25, 0.5, 0.5, 1}, 1, 6))
	assert.Equal(t, "0.900\t10,10 20,20\t2", predict(t, model, "", options, plain(40, 20)).String())
	assert.Equal(t, []vision.Object{}, predict(t, answering(floats([]float32{-1}, 1, 1)), "", options, plain(40, 20)).Objects)
}

func TestDetectDecodesPicoDetHeads(t *testing.T) {
	const yml = "Preprocess: [{type: Resize, target_size: [32, 48], keep_ratio: false}]\nfpn_stride: [8, 32]\nlabel_list: [a, b]"
	const bins = 4
	scores, distances := zeros(1, 4*6, 2), zeros(1, 4*6, 4*bins) // equal odds make a distance of 1.5 cells
	mark := func(row, column, class int, score float32) {
		tensor.Values[float32](scores)[(row*6+column)*2+class] = score
	}
	mark(1, 2, 0, 0.9)
	mark(1, 3, 0, 0.8) // overlaps the first by 0.75
	mark(1, 3, 1, 0.7)
	for side, bin := range map[int]int{0: 3, 2: 3} {
		for _, cell := range []int{1*6 + 2, 1*6 + 3} {
			tensor.Values[float32](distances)[(4*cell+side)*bins+bin] = 50
		}
	}
	model := answering(scores, zeros(1, 2, 2), distances, zeros(1, 2, 4*bins))
	assert.Equal(t, "0.900\t0,0 88,72\ta\n0.700\t8,0 96,72\tb", predict(t, model, yml, vision.Options{}, plain(96, 96)).String())
}

func TestSegmentMapsTheMaskBack(t *testing.T) {
	const padded = "Deploy: {transforms: [{type: ResizeByLong, long_size: 2}, {type: Padding, target_size: [4, 1]}]}"
	for name, c := range map[string]struct {
		yml    string
		output *tensor.Tensor
		want   []uint8
	}{
		"scores":     {"", floats([]float32{1, 0.4, 0, 0.6}, 1, 2, 1, 2), []uint8{0, 0, 0, 1}},
		"foreground": {"", floats([]float32{0.9, 0.1}, 1, 1, 1, 2), []uint8{1, 1, 0, 0}},
		"classes":    {"", tensor.Must(tensor.New([]int32{7, 2}, 1, 1, 2)), []uint8{7, 7, 2, 2}},
		"padded":     {padded, tensor.Must(tensor.New([]int64{1, 2, 3, 3}, 1, 1, 4)), []uint8{1, 1, 2, 2}},
	} {
		assert.Equal(t, c.want, predict(t, answering(c.output), c.yml, vision.Options{Task: vision.Segment}, plain(4, 1)).Mask.Pix, name)
	}
}

func TestWrongOutputsAreNamed(t *testing.T) {
	for _, task := range []vision.Task{vision.Classify, vision.Detect, vision.Segment, vision.FindText, vision.ReadText} {
		predictor, err := describe(answering(zeros(2, 5)), "", vision.Options{Task: task})
		require.NoError(t, err)
		_, err = predictor.Predict(t.Context(), plain(8, 8))
		assert.ErrorContains(t, err, fmt.Sprintf("%s: the model gives [float32[2, 5]], want", task))
	}
}

func TestAnswersThatAreNotFiniteAreErrors(t *testing.T) {
	nan, infinity := float32(math.NaN()), float32(math.Inf(1))
	for _, c := range []struct {
		task   vision.Task
		output *tensor.Tensor
	}{
		{vision.Classify, floats([]float32{0, nan}, 1, 2)},
		{vision.Classify, floats([]float32{0, infinity}, 1, 2)},
		{vision.Detect, floats([]float32{0, 0.9, nan, 0, 1, 1}, 1, 6)},
		{vision.ReadText, floats([]float32{nan, nan, nan}, 1, 1, 3)},
	} {
		predictor, err := describe(answering(c.output), "", vision.Options{Task: c.task, Labels: []string{"a", "b"}})
		require.NoError(t, err)
		_, err = predictor.Predict(t.Context(), plain(8, 8))
		assert.ErrorIs(t, err, core.ErrNotFinite, c.task)
	}
}

func TestDraw(t *testing.T) {
	img, mask := plain(20, 20), image.NewGray(image.Rect(0, 0, 20, 20))
	mask.SetGray(18, 18, color.Gray{1})
	drawn := (&vision.Result{Mask: mask, Objects: []vision.Object{{Box: [4]float32{4, 4, 12, 12}}}}).Draw(img)
	for place, changed := range map[image.Point]bool{{18, 18}: true, {8, 4}: true, {12, 8}: true, {8, 8}: false, {0, 0}: false} {
		assert.Equal(t, changed, drawn.At(place.X, place.Y) != img.At(place.X, place.Y), place)
	}
}
