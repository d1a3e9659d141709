package server

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
)

var layoutPipeline = pipeline{
	resultsKey: "layoutParsingResults", options: layoutOptions, parses: true, report: reportLayout,
	read: func(ctx context.Context, s *settings, sources iter.Seq[document.Source]) iter.Seq2[*document.ParsedPage, error] {
		return s.parser.ParseAll(ctx, sources)
	},
}

// layoutResult is PaddleX's LayoutParsingResult.
type layoutResult struct {
	PrunedResult structureResult   `json:"prunedResult"`
	Markdown     markdownData      `json:"markdown"`
	OutputImages map[string][]byte `json:"outputImages,omitempty"`
	InputImage   []byte            `json:"inputImage,omitempty"`
}

type markdownData struct {
	Text string `json:"text"`
	// IsStart says that the page starts a paragraph, and IsEnd that it ends one.
	IsStart bool `json:"isStart"`
	IsEnd   bool `json:"isEnd"`
	// Images holds a JPEG for each path that Text links to.
	Images map[string][]byte `json:"images,omitzero"`
}

// structureResult is the JSON of PP-StructureV3.
type structureResult struct {
	PageCount     *int            `json:"page_count"`
	Width         int             `json:"width"`
	Height        int             `json:"height"`
	ModelSettings map[string]bool `json:"model_settings"`
	Blocks        []blockResult   `json:"parsing_res_list"`
	Layout        struct {
		Boxes []regionResult `json:"boxes"`
	} `json:"layout_det_res"`
	Text   textResult    `json:"overall_ocr_res"`
	Tables []tableResult `json:"table_res_list,omitempty"`
}

type blockResult struct {
	Label   string `json:"block_label"`
	Content string `json:"block_content"`
	Box     [4]int `json:"block_bbox"`
	ID      int    `json:"block_id"`
	// Order counts the blocks of running text from 1, and is null for the others.
	Order *int `json:"block_order"`
}

type regionResult struct {
	Class int        `json:"cls_id"`
	Label string     `json:"label"`
	Score float32    `json:"score"`
	Box   [4]float32 `json:"coordinate"`
}

type tableResult struct {
	Cells [][4]int   `json:"cell_box_list"`
	HTML  string     `json:"pred_html"`
	Text  recognized `json:"table_ocr_pred"`
}

// labels are PP-StructureV3's for each role, whichever layout model is in use.
var labels = map[document.Role]string{
	document.RoleHeading: "paragraph_title", document.RoleParagraph: "text", document.RoleListItem: "text",
	document.RoleCaption: "figure_title", document.RoleTable: "table", document.RoleFigure: "image", document.RoleFormula: "formula",
	document.RoleHeader: "header", document.RoleFooter: "footer", document.RolePageNumber: "number",
}

func labelOf(block document.Block) string {
	if block.Role == document.RoleHeading && block.Level == 1 {
		return "doc_title"
	}
	return labels[block.Role]
}

func reportLayout(s *settings, page *document.ParsedPage) (any, error) {
	markdown, err := newMarkdownData(s, page)
	result := layoutResult{PrunedResult: newStructureResult(s, page), Markdown: markdown}
	if !s.visualize {
		return result, err
	}
	shown := newPreview(page.Source.Image)
	result.InputImage = shown.with(vision.Result{})
	result.OutputImages = map[string][]byte{
		"layout_det_res":   shown.with(vision.Result{Objects: page.Regions}),
		"overall_ocr_res":  shown.with(vision.Result{Lines: page.Lines}),
		"layout_order_res": shown.with(vision.Result{Lines: readingPath(page.Blocks)}),
	}
	var cells []vision.Line
	for _, block := range page.Blocks {
		if block.Table != nil {
			cells = append(cells, each(block.Table.Cells, func(c document.Cell) vision.Line { return vision.Line{Box: c.Box} })...)
		}
	}
	if cells != nil {
		result.OutputImages["table_cell_img"] = shown.with(vision.Result{Lines: cells})
	}
	return result, err
}

// readingPath returns the blocks' boxes, and a flat one from the middle of each to the middle of the next.
func readingPath(blocks []document.Block) (boxes []vision.Line) {
	var from [2]int
	for i, block := range blocks {
		bounds := boundsOf(block.Box)
		to := [2]int{(bounds[0] + bounds[2]) / 2, (bounds[1] + bounds[3]) / 2}
		if boxes = append(boxes, vision.Line{Box: block.Box}); i > 0 {
			boxes = append(boxes, vision.Line{Box: [4][2]int{from, to, to, from}})
		}
		from = to
	}
	return boxes
}

func newStructureResult(s *settings, page *document.ParsedPage) structureResult {
	result := structureResult{
		Width: page.Width, Height: page.Height, Text: newTextResult(s, page.Lines), Blocks: make([]blockResult, len(page.Blocks)),
		ModelSettings: map[string]bool{
			"use_doc_preprocessor": false, "use_seal_recognition": false, "use_table_recognition": s.tables,
			"use_formula_recognition": false, "use_chart_recognition": false, "use_region_detection": false, "format_block_content": false,
		},
	}
	result.Layout.Boxes = each(page.Regions, func(o vision.Object) regionResult { return regionResult{o.ID, o.Label, o.Score, o.Box} })
	order := 0
	for i, block := range page.Blocks {
		out := blockResult{Label: labelOf(block), Content: block.Text, Box: boundsOf(block.Box), ID: i}
		switch block.Role {
		case document.RoleHeading, document.RoleParagraph, document.RoleListItem, document.RoleFormula:
			order++
			out.Order = new(order)
		case document.RoleTable:
			if s.tables && block.Table != nil {
				table := newTableResult(block.Table)
				out.Content, result.Tables = table.HTML, append(result.Tables, table)
			}
		}
		result.Blocks[i] = out
	}
	return result
}

func newTableResult(table *document.Table) tableResult {
	var lines []vision.Line
	for _, cell := range table.Cells {
		lines = append(lines, cell.Lines...)
	}
	return tableResult{
		Cells: each(table.Cells, func(c document.Cell) [4]int { return boundsOf(c.Box) }),
		HTML:  "<html><body>" + table.HTML() + "</body></html>",
		Text:  newRecognized(lines),
	}
}

func newMarkdownData(s *settings, page *document.ParsedPage) (markdownData, error) {
	data, shown := markdownData{IsStart: true, IsEnd: !page.EndsOpen}, document.ParsedPage{Page: page.Page}
	if s.markdownImages {
		data.Images = map[string][]byte{}
	}
	for _, block := range page.Blocks {
		label := labelOf(block)
		if slices.Contains(s.ignoredLabels, label) || block.Role.IsFurniture() && s.ignoredLabels == nil {
			continue
		}
		if block.Role.IsFurniture() {
			block.Role = document.RoleParagraph
		}
		if block.Image != nil {
			// A client saves every page's images in one folder, so the path names the page too.
			b := boundsOf(block.Box)
			block.File = fmt.Sprintf("imgs/page_%d_img_in_%s_box_%d_%d_%d_%d.jpg", page.Source.Number, label, b[0], b[1], b[2], b[3])
			if s.markdownImages {
				data.Images[block.File] = newPreview(block.Image).with(vision.Result{})
			}
		}
		if shown.Blocks == nil {
			data.IsStart, block.Continues = !block.Continues, false
		}
		shown.Blocks = append(shown.Blocks, block)
	}
	var text strings.Builder
	writer := document.NewMarkdownWriter(&text)
	err := errors.Join(writer.Write(&shown), writer.Close())
	data.Text = text.String()
	return data, err
}
