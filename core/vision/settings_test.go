package vision_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision"
)

func recognition(post, steps string) string {
	return fmt.Sprintf("PreProcess:\n  transform_ops: [%s]\nPostProcess: {%s}\n", steps, post)
}

func classifier(steps string) string   { return recognition("Topk: {}", steps) }
func textDetector(steps string) string { return recognition("name: DBPostProcess", steps) }
func detector(steps string) string     { return "Preprocess: [" + steps + "]" }
func segmenter(steps string) string    { return "Deploy: {transforms: [" + steps + "]}" }

// fed returns what a model is given for an image of 300x100.
func fed(t *testing.T, yml string, options vision.Options) *tensor.Tensor {
	model := answering(zeros(1, 1, 3))
	predictor, err := describe(model, yml, options)
	require.NoError(t, err, yml)
	_, err = predictor.Predict(t.Context(), plain(300, 100)) // whose answer suits few tasks
	require.NotNil(t, model.fed, err)
	return model.fed["x"]
}

func TestStepsGiveTheirSizes(t *testing.T) {
	for yml, want := range map[string]string{
		classifier("ResizeImage: {resize_short: 50}"):                                         "150x50",
		classifier("ResizeImage: {size: [160, 80]}"):                                          "160x80",
		classifier("ResizeImage: {resize_short: 50}, CropImage: {size: 40}"):                  "40x40",
		classifier("RecResizeImg: {image_shape: [3, 48, 320]}"):                               "320x48",
		classifier("RecResizeImg: {image_shape: [3, 48, 100]}"):                               "144x48",
		textDetector("DetResizeForTest: null"):                                                "2208x736",
		"Global: {model_name: PP-OCRv6_small_det}\n" + textDetector("DetResizeForTest: null"): "288x96",
		textDetector("DetResizeForTest: {resize_long: 960}"):                                  "288x96",
		textDetector("DetResizeForTest: {limit_side_len: 240, limit_type: max}"):              "256x64",
		textDetector("DetResizeForTest: {limit_side_len: 600, limit_type: resize_long}"):      "608x192",
		textDetector("DetResizeForTest: {image_shape: [64, 128]}"):                            "128x64",
		textDetector("DetResizeForTest: {image_shape: [70, 128], keep_ratio: true}"):          "224x70",
		detector("{type: Resize, target_size: [80, 133], keep_ratio: true}"):                  "133x44",
		detector("{type: Resize, target_size: 30, max_size: 0, image_shape: }"):               "30x30",
		detector("{type: Resize, target_size: 50, max_size: 400}"):                            "150x50",
		detector("{type: PadStride, stride: 32}"):                                             "320x128",
		detector("{type: PadStride, stride: -1}, {type: Pad, size: [110, 310]}"):              "310x110",
		segmenter("{type: Resize, target_size: [256, 144]}"):                                  "256x144",
		segmenter("{type: Resize, keep_ratio: true, size_divisor: 32}"):                       "512x192",
		segmenter("{type: ResizeByShort, short_size: 20}"):                                    "60x20",
		segmenter("{type: LimitLong, max_long: 150}"):                                         "150x50",
	} {
		shape := fed(t, yml, vision.Options{}).Shape()
		assert.Equal(t, want, fmt.Sprintf("%dx%d", shape[3], shape[2]), yml)
	}
}

func TestStepsGiveTheirLevels(t *testing.T) {
	const norm = "mean: [0.5, 0.1, 0], std: [0.5, 0.1, 1]"
	for yml, want := range map[string][]float64{
		classifier("NormalizeImage: {scale: 1./255., " + norm + "}"):                 {1, 1, 0},
		textDetector("DecodeImage: {img_mode: BGR}, NormalizeImage: {" + norm + "}"): {-1, 1, 1},
		detector("{type: Permute}"):                                               {255, 51, 0},
		detector("{type: NormalizeImage, norm_type: none, " + norm + "}"):         {1, 0.2, 0},
		detector("{type: NormalizeImage, is_scale: false, mean: [5, 1, 2]}"):      {250, 50, -2},
		detector("{type: Normalize, " + norm + "}, {type: Permute, to_bgr: yes}"): {0, 1, 1},
		detector("{type: Pad, size: 400}"):                                        {114, 114, 114},
		detector("{type: Normalize, " + norm + "}, {type: PadStride, stride: 8}"): {0, 0, 0},
		segmenter("{type: Normalize}"):                                            {1, -0.6, -1},
	} {
		for _, saved := range asWindowsSaves(t, yml) {
			assert.InDeltaSlice(t, want, lastPixel(fed(t, saved, vision.Options{})), 1e-6, yml)
		}
	}
}

func lastPixel(t *tensor.Tensor) []float32 {
	values, plane := tensor.Values[float32](t), t.Len()/3
	return []float32{values[plane-1], values[2*plane-1], values[3*plane-1]}
}

func TestOptionsOverrideTheFile(t *testing.T) {
	options := vision.Options{Width: 6, Height: 4, Mean: []float64{0, 0, 1}, Std: []float64{0.1}, Channels: "bgr"}
	input := fed(t, segmenter("{type: Resize}, {type: Normalize}"), options)
	assert.Equal(t, tensor.Shape{1, 3, 4, 6}, input.Shape())
	assert.InDeltaSlice(t, []float64{0, 2, 0}, lastPixel(input), 1e-6)
}

func TestWrongFilesAreExplained(t *testing.T) {
	for yml, message := range map[string]string{
		detector("{type: WarpAffine}"):                          `m/inference.yml: line 1: the step "WarpAffine" is unknown`,
		recognition("name: SARLabelDecode", ""):                 `step "SARLabelDecode" is unknown`,
		recognition("MultiLabelThreshOutput: {}", ""):           `step "MultiLabelThreshOutput" is unknown`,
		recognition("name: DBPostProcess, box_type: poly", ""):  `box_type "poly"`,
		detector("{type: Resize, target_size: 9, interp: 7}"):   `Resize: the interpolation "7" is unknown`,
		detector("{type: Resize, target_size: 99999}"):          "a size is 99999, want 1 to 16384",
		detector("{type: Resize, target_size: big}"):            "Resize: line 1: unexpected str `big`",
		detector("{type: Resize}"):                              "the size is [], want 1 number or 2",
		detector("{type: Normalize, std: [1, 0, 1]}"):           "give no finite values",
		detector("{type: Normalize, mean: [1, 2]}"):             "want 1 number or 3",
		detector("{type: Normalize}, {type: Pad, size: 9}"):     "must come before normalising",
		classifier("NormalizeImage: {scale: __import__('os')}"): "want a number or a quotient",
		"Global: {model_name: x}":                               "lists no steps",
		"Deploy: [":                                             "m/inference.yml: yaml: line 1",
	} {
		_, err := describe(answering(zeros(1)), yml, vision.Options{})
		assert.ErrorContains(t, err, message)
	}
}

func TestWrongOptionsAreExplained(t *testing.T) {
	for message, options := range map[string]vision.Options{
		"its task must be given":             {},
		`the task is "paint"`:                {Task: "paint"},
		"a size is 0":                        {Task: vision.Detect, Width: 5},
		"the mean is 123, want a number":     {Task: vision.Detect, Mean: []float64{123}},
		"entry 2 of the dictionary is empty": {Task: vision.ReadText, Labels: []string{"a", "", "b", "c"}},
		"the dictionary has 1 entries, but the model's 5 classes need 3": {Task: vision.ReadText, Labels: []string{"a"}},
	} {
		_, err := describe(answering(zeros(1, 9, 5)), "", options)
		assert.ErrorContains(t, err, message)
	}
	_, err := describe(answering(zeros(1)), textDetector(""), vision.Options{Task: vision.ReadText})
	assert.ErrorContains(t, err, "the model's task is find-text, want read-text")
	_, err = describe(answering(zeros(1)).taking("ids"), textDetector(""), vision.Options{})
	assert.ErrorContains(t, err, "want one image")
}
