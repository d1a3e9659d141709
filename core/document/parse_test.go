package document_test

import (
	"context"
	"fmt"
	"image"
	"image/draw"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision"
)

// typeset is a digital page of 600 by 800 points, whose font is half as wide as it is high.
type typeset struct {
	canvas *image.Gray
	words  []vision.Word
}

func newTypeset() *typeset {
	p := &typeset{canvas: image.NewGray(image.Rect(0, 0, 600, 800))}
	draw.Draw(p.canvas, p.canvas.Rect, image.White, image.Point{}, draw.Src)
	return p
}

func (p *typeset) sized(x, y, size int, text string) *typeset {
	for word := range strings.FieldsSeq(text) {
		right := x + size/2*utf8.RuneCountInString(word)
		p.words = append(p.words, vision.Word{Text: word, Score: 1, FontSize: float32(size), Box: [4][2]int{{x, y}, {right, y}, {right, y + size}, {x, y + size}}})
		x = right + size/3
	}
	return p
}

func (p *typeset) lines(x, y int, lines ...string) *typeset {
	for i, line := range lines {
		p.sized(x, y+15*i, 12, line)
	}
	return p
}

// cells sets rows 24 points apart, whose cells are parted by bars and lie 100 points apart.
func (p *typeset) cells(x, y int, rows ...string) *typeset {
	for i, row := range rows {
		for k, cell := range strings.Split(row, "|") {
			p.sized(x+100*k+8, y+24*i+6, 12, cell)
		}
	}
	return p
}

func (p *typeset) fill(x0, y0, x1, y1 int) *typeset {
	draw.Draw(p.canvas, image.Rect(x0, y0, x1+1, y1+1), image.Black, image.Point{}, draw.Src)
	return p
}

func (p *typeset) source(number int) document.Source {
	return document.Source{Number: number, Image: p.canvas, DPI: [2]float64{72, 72}, Words: p.words, Complete: true}
}

func (p *typeset) parse(t *testing.T, parser document.Parser) *document.ParsedPage {
	page, err := parser.Parse(t.Context(), p.source(1))
	require.NoError(t, err)
	return page
}

func (p *typeset) markdown(t *testing.T) string {
	return document.Markdown(p.parse(t, document.Parser{}))
}

// fixedModel gives the same outputs for any image.
type fixedModel []*tensor.Tensor

func (fixedModel) Inputs() []core.Port {
	return []core.Port{{Name: "x", DType: tensor.Float32, Shape: tensor.Shape{1, 3, 32, 32}}, {Name: "scale_factor", DType: tensor.Float32, Shape: tensor.Shape{1, 2}}}
}
func (fixedModel) Outputs() []core.Port { return nil }
func (m fixedModel) Run(context.Context, map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	return m, nil
}

var layoutLabels = []string{"text", "title", "figure", "table", "header", "equation", "figure_caption"}

// layoutOf takes rows of a label's index, a score, a box and any reading order.
func layoutOf(t *testing.T, rows ...[]float32) document.Parser {
	model := fixedModel{tensor.Must(tensor.New(slices.Concat(rows...), len(rows), len(rows[0])))}
	layout, err := vision.New(model, nil, "", vision.Options{Task: vision.Detect, Labels: layoutLabels})
	require.NoError(t, err)
	return document.Parser{Layout: layout}
}

func TestLinesJoinIntoBlocks(t *testing.T) {
	page := newTypeset().sized(50, 110, 24, "Lakes").sized(50, 150, 16, "2.1 Depth").
		lines(50, 180, "The survey measured the inter-", "national waters with a state-", "of-the-art sonar in June.").
		lines(70, 225, "An indented line starts the").lines(50, 240, "second paragraph of the page.").
		lines(50, 280, "• Bring a boat, and also some").lines(62, 295, "rope for it.").lines(80, 310, "1. Nylon", "2. Hemp").
		lines(50, 360, "湖水的温度在夏季达到最高然后", "逐渐下降。")
	assert.Equal(t, `# Lakes

### 2.1 Depth

The survey measured the international waters with a state-of-the-art sonar in June.

An indented line starts the second paragraph of the page.

- Bring a boat, and also some rope for it.
  1. Nylon
  2. Hemp

湖水的温度在夏季达到最高然后逐渐下降。
`, page.markdown(t))
}

func TestRuledTablesFollowTheirLines(t *testing.T) {
	page := newTypeset().cells(50, 200, "City|Rain|", "|May|June", "Oslo||71", "Lima|2|3")
	for _, y := range []int{200, 248, 272, 296} {
		page.fill(50, y, 350, y)
	}
	page.fill(150, 224, 350, 224).fill(50, 200, 50, 296).fill(150, 200, 150, 296).fill(250, 224, 250, 296).fill(350, 200, 350, 296)
	assert.Equal(t, `<table>
<tr><td rowspan="2">City</td><td colspan="2">Rain</td></tr>
<tr><td>May</td><td>June</td></tr>
<tr><td>Oslo</td><td></td><td>71</td></tr>
<tr><td>Lima</td><td>2</td><td>3</td></tr>
</table>
`, page.markdown(t))
}

func TestUnruledTablesFollowTheirText(t *testing.T) {
	page := newTypeset().cells(50, 200, "City|State|Units", "Oslo||71", "Lima|Open|3", "Perth|Shut since|40").lines(158, 292, "the flood")
	assert.Equal(t, `| City | State | Units |
|---|---|---|
| Oslo |  | 71 |
| Lima | Open | 3 |
| Perth | Shut since the flood | 40 |
`, document.Markdown(page.parse(t, layoutOf(t, []float32{3, 0.9, 50, 200, 350, 310}))))
}

// tableModel sees two rows of three cells under a heading whose first cell spans that many columns.
func tableModel(t *testing.T, span int) *vision.Predictor {
	tokens := []string{"<tr>", "<td", fmt.Sprintf(` colspan="%d"`, span)}
	path := []int{1, 2, 3, 2, 1, 2, 2, 2, 1, 2, 2, 2}
	cells := map[int][]float32{1: {0, 0, 0.6, 0.3}, 3: {0.7, 0, 1, 0.3}}
	for i, at := range []int{5, 6, 7, 9, 10, 11} {
		x, y := float32(i%3)/3, float32(1+i/3)/3
		cells[at] = []float32{x, y, x + 0.33, y + 0.33}
	}
	boxes, scores := make([]float32, 4*len(path)), make([]float32, 5*len(path))
	for i, class := range path {
		scores[5*i+class] = 1
		copy(boxes[4*i:], cells[i])
	}
	model := fixedModel{tensor.Must(tensor.New(boxes, 1, len(path), 4)), tensor.Must(tensor.New(scores, 1, len(path), 5))}
	predictor, err := vision.New(model, nil, "", vision.Options{Task: vision.Table, Labels: tokens, Width: 32, Height: 32})
	require.NoError(t, err)
	for i := 1; i < len(boxes); i += 2 { // shares of a square as wide as the table
		boxes[i] *= 72.0 / 300
	}
	return predictor
}

func TestTheTableModelCountsOnlyWhereThePageAgrees(t *testing.T) {
	page := newTypeset().cells(50, 200, "Place||Units", "Oslo|North|71", "Lima|South|3")
	parser := layoutOf(t, []float32{3, 0.9, 50, 200, 350, 272})
	parser.Table = tableModel(t, 2)
	assert.Contains(t, document.Markdown(page.parse(t, parser)), `<tr><td colspan="2">Place</td><td>Units</td></tr>`)
	parser.Table = tableModel(t, 3)
	assert.Contains(t, document.Markdown(page.parse(t, parser)), "| Place |  | Units |")
}

func busyPage() *typeset {
	return newTypeset().sized(50, 110, 24, "Lakes").
		lines(50, 160, "Farmers along the delta measured every", "lake before anyone had noticed them.").
		cells(50, 220, "City|State|Units", "Oslo|Open|71", "Lima|Shut|3").
		fill(60, 340, 200, 420).lines(210, 400, "depth").lines(60, 440, "Figure 1: A lake")
}

func TestFiguresAreCroppedAndLinked(t *testing.T) {
	page := busyPage().parse(t, layoutOf(t, []float32{2, 0.9, 50, 330, 260, 430}, []float32{2, 0.8, 40, 150, 400, 200}))
	figure := &page.Blocks[3]
	require.Equal(t, document.RoleFigure, figure.Role)
	assert.Equal(t, image.Pt(212, 102), figure.Image.Bounds().Size())
	figure.File = "a (1).figures/1.png"
	assert.Contains(t, document.Markdown(page), "noticed them.\n\n| City")
	assert.Contains(t, document.Markdown(page), "![depth](a%20%281%29.figures/1.png)\n\n*Figure 1: A lake*\n")
}

func TestNoLayoutLosesOrDoublesAWord(t *testing.T) {
	page, random := busyPage(), rand.New(rand.NewPCG(1, 2))
	var want []string
	for _, word := range page.words {
		want = append(want, word.Text)
	}
	for range 20 {
		var rows [][]float32
		for range 1 + random.IntN(8) {
			x, y := random.Float32()*200, 80+random.Float32()*350
			rows = append(rows, []float32{float32(random.IntN(len(layoutLabels))), 0.5 + random.Float32()/2, x - 50, y, x + random.Float32()*300, y + random.Float32()*200})
		}
		var got []string
		for _, block := range page.parse(t, layoutOf(t, rows...)).Blocks {
			assert.False(t, block.Role.IsFurniture(), block.Text)
			got = append(got, strings.Fields(block.Text)...)
		}
		require.ElementsMatch(t, want, got, rows)
	}
}

func TestALayoutModelMayGiveTheOrder(t *testing.T) {
	page := newTypeset().lines(50, 200, "Read me last.").lines(50, 400, "Read me first.")
	parser := layoutOf(t, []float32{0, 0.9, 40, 190, 300, 220, 9}, []float32{0, 0.9, 40, 390, 300, 420, 2})
	assert.Equal(t, "Read me first.\n\nRead me last.\n", document.Markdown(page.parse(t, parser)))
}

func TestParagraphsGoOnPastHeadersAndPageNumbers(t *testing.T) {
	sources := []document.Source{
		newTypeset().lines(50, 30, "Journal of Lakes").lines(50, 600, "Farmers along the delta measured every", "lake that they could reach by a mo-").lines(300, 760, "- 1 -").source(1),
		newTypeset().lines(50, 30, "Journal of Lakes").lines(50, 120, "torboat in the summer.").lines(300, 760, "Page 2 of 2").source(2),
	}
	var pages []*document.ParsedPage
	for page, err := range layoutOf(t, []float32{4, 0.9, 40, 25, 200, 45}).ParseAll(t.Context(), slices.Values(sources)) {
		require.NoError(t, err)
		pages = append(pages, page)
	}
	assert.Equal(t, "Farmers along the delta measured every lake that they could reach by a motorboat in the summer.\n", document.Markdown(pages...))
	assert.Equal(t, []document.Role{document.RoleHeader, document.RoleParagraph, document.RolePageNumber},
		[]document.Role{pages[1].Blocks[0].Role, pages[1].Blocks[1].Role, pages[1].Blocks[2].Role})
}

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"# 1 seller":                  `\# 1 seller`,
		"<script>a|b</script>":        `\<script>a\|b\</script>`,
		"1984. A year":                `1984\. A year`,
		"3.5 m":                       "3.5 m",
		"> 5 *or* _so_ in snake_case": `\> 5 \*or\* \_so\_ in snake_case`,
		"---":                         `\---`,
		"![a](b) &lt; R&D `x` \\":     "!\\[a\\](b) \\&lt; R&D \\`x\\` \\\\",
		"a\n\n    b":                  "a b",
	} {
		assert.Equal(t, want+"\n", document.Markdown(&document.ParsedPage{Blocks: []document.Block{{Role: document.RoleParagraph, Text: text}}}))
	}
	table := document.Table{Rows: 1, Columns: 2, Cells: []document.Cell{{RowSpan: 1, ColumnSpan: 2, Text: "</td>\n\n<b>"}}}
	assert.Equal(t, "<table>\n<tr><td colspan=\"2\">&lt;/td&gt; &lt;b&gt;</td></tr>\n</table>", table.HTML())
}
