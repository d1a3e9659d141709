package main

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/internal/hubtest"
)

const (
	sampleImage = "../../../examples/sample/hello.png"
	sampleText  = "Hello from Paddle, in pure Go!"
	// inkDetector takes whatever is dark for text.
	inkDetector = "../../../core/vision/testdata/detector/model.pir"
)

func contentsOf(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func folderOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, contents := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o666))
	}
	return dir
}

func TestRunReadsAnImage(t *testing.T) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	require.NoError(t, w.AddFS(os.DirFS(filepath.Dir(copySample(t)))))
	require.NoError(t, w.Close())
	packed := filepath.Join(folderOf(t, map[string]string{"reader.tar": archive.String()}), "reader.tar")
	for _, model := range []string{sampleModel, sampleModel + "/inference.json", packed} {
		assert.Equal(t, sampleText+"\n", succeed(t, "run", model, sampleImage))
	}
	reports := decoded[[]imageReport](t, "run", sampleModel, sampleImage)
	require.Len(t, reports, 1)
	assert.Equal(t, sampleImage, reports[0].File)
	assert.Equal(t, sampleText, reports[0].Lines[0].Text)
}

func TestRunDescribesAModelByFlags(t *testing.T) {
	model := copySample(t)
	require.NoError(t, os.Remove(filepath.Join(model, "inference.yml")))
	status, _, log := invoke(t, "run", model, sampleImage)
	assert.Equal(t, failed, status)
	assert.Contains(t, log, "--task")

	var dictionary strings.Builder
	for c := '!'; c <= '~'; c++ {
		dictionary.WriteString(string(c) + "\r\n")
	}
	labels := filepath.Join(folderOf(t, map[string]string{"keys.txt": dictionary.String()}), "keys.txt")
	out := succeed(t, "run", model, sampleImage, "--task=read-text", "--size=320x32", "--mean=0.5", "--std=0.5,0.5,0.5", "--labels", labels)
	assert.Equal(t, sampleText+"\n", out)
}

func TestOCRGoesOnAfterABadImage(t *testing.T) {
	good := contentsOf(t, sampleImage)
	dir := folderOf(t, map[string]string{"a.png": good[:100], "b.PNG": good, "notes.txt": "", "._b.PNG": ""})
	status, out, log := invoke(t, "ocr", "--det", inkDetector, "--rec", sampleModel, dir)
	assert.Equal(t, failed, status)
	assert.Equal(t, "==> "+filepath.Join(dir, "b.PNG")+" <==\n"+sampleText+"\n", out)
	assert.Contains(t, log, filepath.Join(dir, "a.png")+": the ")
	assert.Contains(t, log, "1 of 2 pages failed")
}

func TestOCRReportsAndDrawsBoxes(t *testing.T) {
	drawn := filepath.Join(t.TempDir(), "out.png")
	lines := decoded[[]lineReport](t, "ocr", "--det", inkDetector, "--rec", sampleModel, sampleImage, "--draw", drawn)
	require.Len(t, lines, 1)
	assert.Equal(t, lineReport{sampleImage, 1, vision.Line{Text: sampleText, Score: lines[0].Score, Box: [4][2]int{{0, 0}, {501, 0}, {501, 47}, {0, 47}}, Words: lines[0].Words}}, lines[0])
	img, err := readFile(drawn, vision.Decode)
	require.NoError(t, err)
	red, green, _, _ := img.At(100, 0).RGBA()
	assert.Greater(t, red, green)
}

func TestModelsComeFromTheHub(t *testing.T) {
	files, err := hubtest.FilesOf(sampleModel)
	require.NoError(t, err)
	hubtest.Start(t, files)
	status, out, log := invoke(t, "ocr", "--det", inkDetector, sampleImage)
	assert.Equal(t, done, status)
	assert.Equal(t, sampleText+"\n", out)
	assert.Contains(t, log, "downloading hf:PaddlePaddle/PP-OCRv6_small_rec")

	t.Setenv("HF_HUB_OFFLINE", "1")
	assert.Equal(t, sampleText+"\n", succeed(t, "run", "hf:PaddlePaddle/PP-OCRv6_small_rec", sampleImage))
	assert.Contains(t, succeed(t, "info", "hf:PaddlePaddle/PP-OCRv6_small_rec"), "PIR JSON")
}

func TestWrongUsageWithImages(t *testing.T) {
	image := filepath.Join(folderOf(t, map[string]string{"a.png": contentsOf(t, sampleImage)}), "a.png")
	for message, args := range map[string][]string{
		"need an IMAGE":           {"--task=detect"},
		"do not go with images":   {image, "--inputs", sampleInputs},
		"takes one image":         {image, image, "--draw", image + ".png"},
		"want a .png file":        {image, "--draw", image + ".jpg"},
		"which the command reads": {image, "--draw", image},
		"want WIDTHxHEIGHT":       {image, "--size=3,4"},
		"from 0 to 1":             {image, "--threshold=50"},
	} {
		status, _, log := invoke(t, append([]string{"run", sampleModel}, args...)...)
		assert.Equal(t, wrongUsage, status, message)
		assert.Contains(t, log, message)
	}
}
