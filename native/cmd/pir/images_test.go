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
	samplePicture = "../../../examples/sample/hello.png"
	sampleText    = "Hello from Paddle, in pure Go!"
	// inkFinder takes whatever is dark for text.
	inkFinder = "../../../core/vision/testdata/finder/model.pir"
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

func TestRunReadsAPicture(t *testing.T) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	require.NoError(t, w.AddFS(os.DirFS(filepath.Dir(copySample(t)))))
	require.NoError(t, w.Close())
	packed := filepath.Join(folderOf(t, map[string]string{"reader.tar": archive.String()}), "reader.tar")
	for _, model := range []string{sampleModel, sampleModel + "/inference.json", packed} {
		assert.Equal(t, sampleText+"\n", succeed(t, "run", model, samplePicture))
	}
	reports := decoded[[]pictureReport](t, "run", sampleModel, samplePicture)
	require.Len(t, reports, 1)
	assert.Equal(t, samplePicture, reports[0].File)
	assert.Equal(t, sampleText, reports[0].Lines[0].Text)
}

func TestRunDescribesAModelByFlags(t *testing.T) {
	model := copySample(t)
	require.NoError(t, os.Remove(filepath.Join(model, "inference.yml")))
	status, _, log := invoke(t, "run", model, samplePicture)
	assert.Equal(t, failed, status)
	assert.Contains(t, log, "--task")

	var dictionary strings.Builder
	for c := '!'; c <= '~'; c++ {
		dictionary.WriteString(string(c) + "\r\n")
	}
	labels := filepath.Join(folderOf(t, map[string]string{"keys.txt": dictionary.String()}), "keys.txt")
	out := succeed(t, "run", model, samplePicture, "--task=read-text", "--size=320x32", "--mean=0.5", "--std=0.5,0.5,0.5", "--labels", labels)
	assert.Equal(t, sampleText+"\n", out)
}

func TestOCRGoesOnAfterABadPicture(t *testing.T) {
	good := contentsOf(t, samplePicture)
	dir := folderOf(t, map[string]string{"a.png": good[:100], "b.PNG": good, "notes.txt": "", "._b.PNG": ""})
	status, out, log := invoke(t, "ocr", "--det", inkFinder, "--rec", sampleModel, dir)
	assert.Equal(t, failed, status)
	assert.Equal(t, "==> "+filepath.Join(dir, "b.PNG")+" <==\n"+sampleText+"\n", out)
	assert.Contains(t, log, filepath.Join(dir, "a.png")+": the picture cannot be read")
	assert.Contains(t, log, "1 of 2 pictures failed")
}

func TestOCRReportsAndDrawsBoxes(t *testing.T) {
	drawn := filepath.Join(t.TempDir(), "out.png")
	lines := decoded[[]lineReport](t, "ocr", "--det", inkFinder, "--rec", sampleModel, samplePicture, "--draw", drawn)
	require.Len(t, lines, 1)
	assert.Equal(t, lineReport{samplePicture, vision.Line{Text: sampleText, Score: lines[0].Score, Box: [4][2]int{{0, 0}, {501, 0}, {501, 47}, {0, 47}}}}, lines[0])
	picture, err := readFile(drawn, vision.Decode)
	require.NoError(t, err)
	red, green, _, _ := picture.At(100, 0).RGBA()
	assert.Greater(t, red, green)
}

func TestModelsComeFromTheHub(t *testing.T) {
	files, err := hubtest.FilesOf(sampleModel)
	require.NoError(t, err)
	hubtest.Start(t, files)
	status, out, log := invoke(t, "ocr", "--det", inkFinder, samplePicture)
	assert.Equal(t, done, status)
	assert.Equal(t, sampleText+"\n", out)
	assert.Contains(t, log, "downloading hf:PaddlePaddle/PP-OCRv5_mobile_rec")

	t.Setenv("HF_HUB_OFFLINE", "1")
	assert.Equal(t, sampleText+"\n", succeed(t, "run", "hf:PaddlePaddle/PP-OCRv5_mobile_rec", samplePicture))
	assert.Contains(t, succeed(t, "info", "hf:PaddlePaddle/PP-OCRv5_mobile_rec"), "PIR JSON")
}

func TestWrongUsageWithPictures(t *testing.T) {
	picture := filepath.Join(folderOf(t, map[string]string{"a.png": contentsOf(t, samplePicture)}), "a.png")
	for message, args := range map[string][]string{
		"need an IMAGE":           {"--task=detect"},
		"do not go with pictures": {picture, "--inputs", sampleInputs},
		"takes one picture":       {picture, picture, "--draw", picture + ".png"},
		"want a .png file":        {picture, "--draw", picture + ".jpg"},
		"overwrite the picture":   {picture, "--draw", picture},
		"want WIDTHxHEIGHT":       {picture, "--size=3,4"},
		"from 0 to 1":             {picture, "--threshold=50"},
	} {
		status, _, log := invoke(t, append([]string{"run", sampleModel}, args...)...)
		assert.Equal(t, wrongUsage, status, message)
		assert.Contains(t, log, message)
	}
}
