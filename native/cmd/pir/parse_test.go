package main

import (
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/modeltest"
)

func parsing(args ...string) []string {
	return append([]string{"parse", "--det", inkDetector, "--rec", sampleModel, "--table", ""}, args...)
}

func TestParseGivesMarkdownOrJSON(t *testing.T) {
	assert.Equal(t, sampleText+"\n", succeed(t, parsing("--layout", "", sampleImage)...))
	pages := decoded[[]parsedPageReport](t, parsing("--layout", "", sampleImage)...)
	require.Len(t, pages, 1)
	assert.Equal(t, document.RoleParagraph, pages[0].Blocks[0].Role)
	assert.Equal(t, "Paddle,", pages[0].Blocks[0].Lines[0].Words[2].Text)

	status, out, log := invoke(t, parsing("--layout", "", "missing.png", sampleImage)...)
	assert.Equal(t, 1, status)
	assert.Equal(t, sampleText+"\n", out)
	assert.Contains(t, log, "missing.png")
}

func TestParseSavesFiguresBesideItsOutput(t *testing.T) {
	trained, output := modeltest.Shared(t, "../trained"), filepath.Join(t.TempDir(), "my paper.md")
	succeed(t, "parse", "--det", trained+"/PP-OCRv6_tiny_det", "--rec", trained+"/PP-OCRv6_tiny_rec", "--table", "",
		"--layout", trained+"/picodet_lcnet_x1_0_fgd_layout_cdla", trained+"/images/layout.jpg", "--output", output)
	assert.Contains(t, contentsOf(t, output), "](my%20paper.figures/figure-1.png)")
	figure, err := readFile(filepath.Join(filepath.Dir(output), "my paper.figures", "figure-1.png"), png.Decode)
	require.NoError(t, err)
	assert.InDelta(t, 232, figure.Bounds().Dx(), 10)
}

func TestRunSavesTheMaskItself(t *testing.T) {
	path, model := filepath.Join(t.TempDir(), "mask.png"), filepath.Join(t.TempDir(), "red.pir")
	require.NoError(t, os.WriteFile(model, []byte(`%x = "data"() {name: "x", shape: [1, 3, -1, -1], dtype: float32}
%y = "scale"(%x) {scale: -1}
%red = "slice"(%y) {axes: [1], starts: [0], ends: [1]}
"fetch"(%red) {name: "y", col: 0}`), 0o666))
	succeed(t, "run", model, sampleImage, "--task", "segment", "--mask", path)
	mask, err := readFile(path, vision.Decode)
	require.NoError(t, err)
	levels := map[uint32]bool{}
	for x := range mask.Bounds().Dx() {
		level, _, _, _ := mask.At(x, mask.Bounds().Dy()/2).RGBA()
		levels[level>>8] = true
	}
	assert.Equal(t, map[uint32]bool{0: true, 1: true}, levels)
}
