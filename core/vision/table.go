package vision

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core/tensor"
)

// tableSide is the side of the square that SLANet takes.
const tableSide = 488

var tableStructure = task{decode: decodeTable, mean: imageNetMean, std: imageNetStd, bgr: true, steps: func(width, _ int) []step {
	if checkSides(width) != nil {
		width = tableSide
	}
	return []step{limitLong(width, width), padTo(width, width)}
}}

// TableStructure is the grid that a model sees in the image of a table.
type TableStructure struct {
	// Tokens are the pieces of HTML that the model gave, such as "<tr>", and Score is its mean confidence in them.
	Tokens []string `json:"tokens"`
	Score  float32  `json:"score"`
	// Cells are in the order of the tokens, which is row by row.
	Cells []Cell `json:"cells"`
}

// Cell is one cell of a table. Its row and column count from 0, and its spans are at least 1.
type Cell struct {
	Row        int `json:"row"`
	Column     int `json:"column"`
	RowSpan    int `json:"row_span"`
	ColumnSpan int `json:"column_span"`
	// Box holds its left, top, right and bottom.
	Box [4]float32 `json:"box"`
}

func (b *builder) resizeTable(p *params) error {
	long := int(cmp.Or(p.MaxLen, tableSide))
	return b.add(limitLong(long, long))
}

func (b *builder) padTable(p *params) error {
	height, width, err := p.Size.pair()
	return cmp.Or(err, b.add(padTo(width, height)))
}

// padTo pads with zeros after normalising.
func padTo(width, height int) step { return func(f *frame) error { return f.pad(width, height) } }

const plainCell = "<td></td>"

// tableTokens returns a model's classes but for the first and last, which start and end the sequence.
// A model that merges has one token for a whole cell without spans.
func tableTokens(dictionary []string, merges bool) []string {
	if !merges || slices.Contains(dictionary, plainCell) {
		return dictionary
	}
	return append(slices.DeleteFunc(slices.Clone(dictionary), func(token string) bool { return token == "<td>" }), plainCell)
}

// decodeTable reads a token and a box for each position, as PaddleX's TableLabelDecode does.
func decodeTable(r *recipe, f *frame, outputs []*tensor.Tensor, result *Result) error {
	end := len(r.labels) + 1
	if len(outputs) != 2 || !fits(outputs[1:], 1, tensor.Unknown, end+1) ||
		!fits(outputs, 1, outputs[1].Shape()[1], 4) && !fits(outputs, 1, outputs[1].Shape()[1], 8) {
		return fmt.Errorf("the model gives %v, want boxes [1, N, 4 or 8] and scores [1, N, %d] for its %d labels", outputs, end+1, len(r.labels))
	}
	boxes, boxLength := tensor.Values[float32](outputs[0]), outputs[0].Shape()[2]
	scores := tensor.Values[float32](outputs[1])
	table := &TableStructure{Tokens: []string{}}
	var cellBoxes [][4]float32
	for i := range outputs[1].Shape()[1] {
		classes := scores[i*(end+1):][:end+1]
		best := slices.Max(classes)
		class := slices.Index(classes, best)
		if i > 0 && class == end {
			break
		}
		if class == 0 || class == end {
			continue
		}
		table.Score += best
		if class < 0 { // a NaN, which is refused later
			break
		}
		table.Tokens = append(table.Tokens, r.labels[class-1])
		if opensCell(r.labels[class-1]) {
			cellBoxes = append(cellBoxes, r.cellBox(f, boxes[i*boxLength:][:boxLength]))
		}
	}
	table.Score /= float32(max(len(table.Tokens), 1))
	table.Cells, result.Table = placeCells(table.Tokens, cellBoxes), table
	return nil
}

func opensCell(token string) bool { return strings.HasPrefix(token, "<td") }

// cellBox returns the bounds in the image of two or four corners.
func (r *recipe) cellBox(f *frame, corners []float32) [4]float32 {
	// PaddleX scales by the padded square as the image's long side measures it, without the rounding of the resize.
	width, height := float64(f.source.X), float64(f.source.Y)
	if !r.cellsOfImage {
		ratio := min(float64(f.padded.X)/width, float64(f.padded.Y)/height)
		width, height = float64(f.padded.X)/ratio, float64(f.padded.Y)/ratio
	}
	box := [4]float32{corners[0], corners[1], corners[0], corners[1]}
	for corner := range slices.Chunk(corners, 2) {
		box = [4]float32{min(box[0], corner[0]), min(box[1], corner[1]), max(box[2], corner[0]), max(box[3], corner[1])}
	}
	return [4]float32{box[0] * float32(width), box[1] * float32(height), box[2] * float32(width), box[3] * float32(height)}
}

// placeCells gives each cell its row and column as a browser would.
func placeCells(tokens []string, boxes [][4]float32) []Cell {
	cells, row := []Cell{}, -1
	for _, token := range tokens {
		switch name, span := spanOf(token); {
		case token == "<tr>":
			row++
		case opensCell(token):
			row = max(row, 0)
			cells = append(cells, Cell{Row: row, RowSpan: 1, ColumnSpan: 1, Box: boxes[len(cells)]})
		case name == "rowspan" && len(cells) > 0:
			cells[len(cells)-1].RowSpan = span
		case name == "colspan" && len(cells) > 0:
			cells[len(cells)-1].ColumnSpan = span
		}
	}
	freeFrom := map[int]int{} // for each column, the first row that no cell has taken
	for i := range cells {
		cell := &cells[i]
		cell.RowSpan = min(cell.RowSpan, row+1-cell.Row)
		for freeFrom[cell.Column] > cell.Row {
			cell.Column++
		}
		for k := range cell.ColumnSpan {
			freeFrom[cell.Column+k] = cell.Row + cell.RowSpan
		}
	}
	return cells
}

// maxSpan is HTML's limit on a colspan.
const maxSpan = 1000

// spanOf reads a token such as ` colspan="2"`.
func spanOf(token string) (name string, span int) {
	name, value, _ := strings.Cut(strings.TrimSpace(token), "=")
	span, _ = strconv.Atoi(strings.Trim(value, `"`)) // any other token has no such name
	return name, min(max(span, 1), maxSpan)
}
