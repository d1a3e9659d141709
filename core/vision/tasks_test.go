package vision_test

import (
	"context"
	"image"
	"image/color"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision"
)

func TestLayoutRowsGiveAReadingOrder(t *testing.T) {
	orders := func(rows ...float32) (byScore []int) {
		model := answering(floats(rows, 3, len(rows)/3)).taking("scale_factor")
		for _, o := range predict(t, model, "", vision.Options{Task: vision.Detect}, plain(9, 9)).Objects {
			byScore = append(byScore, o.Order)
		}
		return byScore
	}
	assert.Equal(t, []int{2, 1}, orders(0, 0.9, 0, 0, 1, 1, 40, 0, 0.1, 0, 0, 1, 1, 2, 0, 0.8, 0, 0, 1, 1, 7))
	assert.Equal(t, []int{3, 2, 1}, orders(0, 0.9, 0, 0, 1, 1, 5, 0, 0, 0.8, 0, 0, 1, 1, 1, 3, 0, 0.7, 0, 0, 1, 1, 1, 4))
}

func TestTableCellsTakeTheirPlacesAndTheirModelsScale(t *testing.T) {
	const yml = `
PreProcess: {transform_ops: [ResizeTableImage: {max_len: 32}, PaddingTableImage: {size: [32, 32]}]}
PostProcess: {name: TableLabelDecode, character_dict: [<tr>, <td>, <td, '>', ' rowspan="2"']}`
	const row, open, shut, tall, cell, end = 1, 2, 3, 4, 5, 6
	path := []int{row, open, tall, shut, cell, row, cell, end, cell}
	boxes, scores := zeros(1, len(path), 8), zeros(1, len(path), end+1)
	for i, class := range path {
		tensor.Values[float32](scores)[(end+1)*i+class] = 0.5
		copy(tensor.Values[float32](boxes)[8*i:], []float32{0.1, 0.1, 0.5, 0.1, 0.5, 0.25, 0.1, 0.25})
	}
	model := answering(boxes, scores)
	result := predict(t, model, "Global: {model_name: SLANet_plus}"+yml, vision.Options{}, plain(200, 100))
	assert.Equal(t, "0,0\t2x1\t20,20 100,50\n0,1\t1x1\t20,20 100,50\n1,1\t1x1\t20,20 100,50", result.String())
	assert.Equal(t, float32(0.5), result.Table.Score)
	assert.Equal(t, tensor.Shape{1, 3, 32, 32}, model.fed["x"].Shape())
	result = predict(t, model, "Global: {model_name: SLANet}"+yml, vision.Options{}, plain(200, 100))
	assert.Equal(t, [4]float32{20, 10, 100, 25}, result.Table.Cells[0].Box)
}

func TestUnwarpingNeedsNoSteps(t *testing.T) {
	model := answering(floats([]float32{0.1, 0.5, 2}, 1, 3, 1, 1))
	result := predict(t, model, "Global: {model_name: UVDoc}", vision.Options{}, plain(1, 1))
	assert.Equal(t, []float32{0, 0.2, 1}, tensor.Values[float32](model.fed["x"]))
	assert.Equal(t, color.RGBA{255, 127, 25, 255}, result.Image.At(0, 0))
}

func TestRawOutputsMapBackThroughResizeAndCrop(t *testing.T) {
	const yml = "PreProcess: {transform_ops: [ResizeImage: {resize_short: 50}, CropImage: {size: 40}]}\nPostProcess: {name: Mine}"
	outputs := predict(t, answering(zeros(1, 7)), yml, vision.Options{Task: vision.Raw}, plain(200, 100)).Outputs
	assert.Equal(t, image.Pt(40, 40), outputs.Size)
	x, y := outputs.ToImage.Apply(0, 40)
	assert.Equal(t, [2]float64{60, 90}, [2]float64{x, y})
}

// counting is a detector that finds as many objects in an image as its place in the batch.
type counting struct {
	*canned
	batches []int
}

func (c *counting) Outputs() []core.Port { return make([]core.Port, 2) }

func (c *counting) Run(_ context.Context, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	c.batches = append(c.batches, inputs["scale_factor"].Shape()[0])
	var rows []float32
	var counts []int32
	for i := range inputs["x"].Shape()[0] {
		counts = append(counts, int32(i))
		for range i {
			rows = append(rows, float32(i), 1, 0, 0, 1, 1)
		}
	}
	return []*tensor.Tensor{floats(rows, len(rows)/6, 6), tensor.Vector(counts...)}, nil
}

func TestImagesOfOneSizeShareARun(t *testing.T) {
	model := &counting{canned: answering().taking("scale_factor")}
	predictor, err := describe(model, "", vision.Options{Task: vision.Detect})
	require.NoError(t, err)
	results, err := predictor.PredictBatch(t.Context(), []image.Image{plain(4, 4), plain(4, 4), plain(4, 4), plain(5, 4)})
	require.NoError(t, err)
	var answers []string
	for _, result := range results {
		answers = append(answers, result.String())
	}
	assert.Equal(t, []string{"", "1.000\t0,0 1,1\t1", "1.000\t0,0 1,1\t2\n1.000\t0,0 1,1\t2", ""}, answers)
	assert.Equal(t, []int{3, 1}, model.batches)
}

func TestABatchReadsAsItsImagesDo(t *testing.T) {
	predictor, err := vision.Load(sample+"reader", vision.Options{Session: core.Options{Threads: 1}})
	require.NoError(t, err)
	images := []image.Image{plain(90, 32), decodeFile(t, sample+"hello.png"), decodeFile(t, sample+"hello.png")}
	results, err := predictor.PredictBatch(t.Context(), images)
	require.NoError(t, err)
	assert.Equal(t, []string{"Hello from Paddle, in pure Go!", "Hello from Paddle, in pure Go!"}, []string{results[1].String(), results[2].String()})
	require.NoError(t, predictor.Close())
	_, err = predictor.Predict(t.Context(), images[0])
	assert.ErrorIs(t, err, core.ErrClosed)
}

func TestCropSetsATurnedBoxLevel(t *testing.T) {
	img := image.NewGray(image.Rect(0, 0, 9, 9))
	img.SetGray(5, 4, color.Gray{200})
	crop, err := vision.Crop(img, [4][2]int{{6, 1}, {6, 7}, {2, 7}, {2, 1}})
	require.NoError(t, err)
	assert.Equal(t, image.Rect(0, 0, 6, 4), crop.Bounds())
	assert.Equal(t, color.RGBA{200, 200, 200, 255}, crop.At(3, 1))
}
