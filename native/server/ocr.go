package server

import (
	"cmp"
	"context"
	"iter"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
)

var ocrPipeline = pipeline{resultsKey: "ocrResults", options: ocrOptions, read: readLines, report: reportOCR}

func readLines(ctx context.Context, s *settings, sources iter.Seq[document.Source]) iter.Seq2[*document.ParsedPage, error] {
	return func(yield func(*document.ParsedPage, error) bool) {
		for page, err := range s.parser.Reader.ReadAll(ctx, sources) {
			if !yield(&document.ParsedPage{Page: page}, err) {
				return
			}
		}
	}
}

// ocrResult is PaddleX's OCRResult. Its images are JPEGs, which JSON has in Base64.
type ocrResult struct {
	PrunedResult textResult `json:"prunedResult"`
	OCRImage     []byte     `json:"ocrImage,omitempty"`
	InputImage   []byte     `json:"inputImage,omitempty"`
}

func reportOCR(s *settings, page *document.ParsedPage) (any, error) {
	result := ocrResult{PrunedResult: newTextResult(s, page.Lines)}
	if s.visualize {
		shown := newPreview(page.Source.Image)
		result.InputImage, result.OCRImage = shown.with(vision.Result{}), shown.with(vision.Result{Lines: page.Lines})
	}
	return result, nil
}

// textResult is the JSON of PaddleX's OCR pipeline.
type textResult struct {
	ModelSettings struct {
		UseDocPreprocessor     bool `json:"use_doc_preprocessor"`
		UseTextlineOrientation bool `json:"use_textline_orientation"`
	} `json:"model_settings"`
	DetectedPolygons [][4][2]int     `json:"dt_polys"`
	DetectorSettings detectorSetting `json:"text_det_params"`
	TextType         string          `json:"text_type"`
	// LineAngles are all -1, which says that no classifier's answer is given.
	LineAngles    []int   `json:"textline_orientation_angles"`
	MinScore      float64 `json:"text_rec_score_thresh"`
	ReturnWordBox bool    `json:"return_word_box"`
	recognized
	WordBoxes [][][4]int `json:"text_word_boxes,omitzero"`
	Words     [][]string `json:"text_word,omitzero"`
}

type detectorSetting struct {
	SideLimit    int     `json:"limit_side_len"`
	LimitType    string  `json:"limit_type"`
	Threshold    float64 `json:"thresh"`
	MaxSide      int     `json:"max_side_limit"`
	BoxThreshold float64 `json:"box_thresh"`
	UnclipRatio  float64 `json:"unclip_ratio"`
}

// recognized has an entry for each line in each list.
type recognized struct {
	Texts    []string    `json:"rec_texts"`
	Scores   []float32   `json:"rec_scores"`
	Polygons [][4][2]int `json:"rec_polys"`
	Boxes    [][4]int    `json:"rec_boxes"`
}

func newRecognized(lines []vision.Line) recognized {
	return recognized{
		Texts:    each(lines, func(l vision.Line) string { return l.Text }),
		Scores:   each(lines, func(l vision.Line) float32 { return l.Score }),
		Polygons: each(lines, func(l vision.Line) [4][2]int { return l.Box }),
		Boxes:    each(lines, func(l vision.Line) [4]int { return boundsOf(l.Box) }),
	}
}

func newTextResult(s *settings, lines []vision.Line) textResult {
	options := s.parser.Reader.Options
	result := textResult{
		recognized: newRecognized(lines), TextType: "general", MinScore: options.MinScore, ReturnWordBox: s.wordBoxes,
		LineAngles: each(lines, func(vision.Line) int { return -1 }),
		DetectorSettings: detectorSetting{ // with the defaults of vision.OCROptions
			SideLimit: cmp.Or(s.sideLimit, options.MinSide, 64), LimitType: s.limitType, MaxSide: cmp.Or(options.MaxSide, vision.MaxPixels),
			Threshold: cmp.Or(options.Threshold, 0.3), BoxThreshold: cmp.Or(options.BoxThreshold, 0.6), UnclipRatio: cmp.Or(options.UnclipRatio, 1.5),
		},
	}
	result.DetectedPolygons, result.ModelSettings.UseTextlineOrientation = result.Polygons, s.parser.Reader.OCR.TurnsLines()
	if s.wordBoxes {
		result.Words = each(lines, func(l vision.Line) []string { return each(l.Words, func(w vision.Word) string { return w.Text }) })
		result.WordBoxes = each(lines, func(l vision.Line) [][4]int {
			return each(l.Words, func(w vision.Word) [4]int { return boundsOf(w.Box) })
		})
	}
	return result
}

// each never returns nil, which JSON would have as null.
func each[T, R any](items []T, convert func(T) R) []R {
	converted := make([]R, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// boundsOf returns a box's left, top, right and bottom.
func boundsOf(box [4][2]int) [4]int {
	a, b, c, d := box[0], box[1], box[2], box[3]
	return [4]int{min(a[0], b[0], c[0], d[0]), min(a[1], b[1], c[1], d[1]), max(a[0], b[0], c[0], d[0]), max(a[1], b[1], c[1], d[1])}
}
