package document_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/modeltest"
)

func TestRealModelsParseAPaper(t *testing.T) {
	load := func(name string, options vision.Options) *vision.Predictor {
		predictor, err := vision.Load(modeltest.Shared(t, "../trained/"+name), options)
		require.NoError(t, err)
		return predictor
	}
	ocr, err := vision.NewOCR(load("PP-OCRv6_tiny_det", vision.Options{}), load("PP-OCRv6_tiny_rec", vision.Options{}), nil)
	require.NoError(t, err)
	file, err := os.Open(modeltest.Shared(t, "../trained/images/layout.jpg"))
	require.NoError(t, err)
	img, err := vision.Decode(file)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	page, err := document.Parser{
		Reader: document.Reader{OCR: ocr},
		Layout: load("picodet_lcnet_x1_0_fgd_layout_cdla", vision.Options{Threshold: document.LayoutThreshold}),
		Table:  load("SLANet_plus", vision.Options{}),
	}.Parse(t.Context(), document.Source{Image: img})
	require.NoError(t, err)
	var roles []string
	var grids [][2]int
	for _, block := range page.Blocks {
		if roles = append(roles, string(block.Role)); block.Table != nil {
			grids = append(grids, [2]int{block.Table.Rows, block.Table.Columns})
		}
	}
	assert.Equal(t, "heading paragraph paragraph paragraph caption caption table caption caption table paragraph figure caption caption paragraph", strings.Join(roles, " "))
	assert.Equal(t, [][2]int{{14, 3}, {6, 3}}, grids)
}
