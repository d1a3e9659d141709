package document

import (
	"context"
	"fmt"
	"image"
	"slices"
	"strings"
	"unicode"

	"github.com/pir/pir/core/document/internal/geom"
	"github.com/pir/pir/core/document/internal/grid"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/script"
)

// takeTables returns the page's tables, and the pieces outside them.
func (s *sheet) takeTables(ctx context.Context, model *vision.Predictor, pieces []piece) (tables []draft, rest []piece, err error) {
	for _, c := range s.tableCandidates(pieces) {
		t := s.tableAt(c.rect, pieces)
		if len(t.parts) < 2 {
			continue
		}
		if !t.Ruled {
			t = s.grown(t, pieces)
		}
		if !c.accepts(t.Grid, t.parts) {
			continue
		}
		if model != nil && t.WantsAdvice() {
			cells, err := s.askForCells(ctx, model, t.bounds)
			if err != nil {
				return nil, nil, fmt.Errorf("table: %w", err)
			}
			t.Grid = t.Advised(cells)
		}
		tables, pieces = append(tables, s.tableBlock(t)), t.outside
	}
	return tables, pieces, nil
}

// A tabulation is a part of the page, taken for a table.
type tabulation struct {
	grid.Grid
	bounds image.Rectangle
	// parts are the texts of its cells, and outside the page's other pieces.
	parts, outside []piece
}

func (s *sheet) tableAt(rect image.Rectangle, pieces []piece) tabulation {
	inside, outside := partition(pieces, rect)
	t := tabulation{bounds: rect.Union(unionOf(inside)), parts: slices.Concat(byLines(s.cellTexts(inside))...), outside: outside}
	if len(t.parts) > 1 {
		t.Grid = s.gridOf(t)
	}
	return t
}

// grown returns a table with the lines that [sheet.grow] adds to it. Most get none, and keep their grid.
func (s *sheet) grown(t tabulation, pieces []piece) tabulation {
	bounds := s.grow(t)
	if added, _ := partition(t.outside, bounds); len(added) == 0 {
		return t
	}
	return s.tableAt(bounds, pieces)
}

func (s *sheet) gridOf(t tabulation) grid.Grid {
	texts := make([]grid.Text, len(t.parts))
	for i, p := range t.parts {
		whole := script.IsDash(p.Text) || !strings.ContainsRune("/-–,", lastRune(p.Text))
		texts[i] = grid.Text{Box: p.rect, Number: whole && script.IsNumber(p.Text), Lower: unicode.IsLower(firstRune(p.Text))}
	}
	return grid.Find(t.bounds, texts, s.rules.Within(t.bounds.Inset(-s.unit/4)))
}

// cellTexts cuts lines where they run from one cell into the next: at a rule, or at a gap too wide for a space.
func (s *sheet) cellTexts(pieces []piece) (parts []piece) {
	for _, p := range pieces {
		down := s.rules.Within(geom.Core(p.rect)).Down
		parts = append(parts, s.split(p, func(before, after vision.Word) bool {
			a, b := s.toSheet(before.Box), s.toSheet(after.Box)
			between := image.Rectangle{geom.Centre(a), geom.Centre(b).Add(image.Pt(0, 1))}.Canon()
			widest := 3 * p.rect.Dy() / 4
			if isSpaceless(lastRune(before.Text)) || isSpaceless(firstRune(after.Text)) { // their punctuation is mostly blank
				widest *= 2
			}
			return slices.ContainsFunc(down, func(rule image.Rectangle) bool { return geom.SharedWidth(rule, between) > 0 }) ||
				-geom.SharedWidth(a, b) > widest && !unicode.Is(unicode.Sc, lastRune(before.Text))
		})...)
	}
	return parts
}

func (s *sheet) askForCells(ctx context.Context, model *vision.Predictor, bounds image.Rectangle) ([]grid.Cell, error) {
	crop := s.image.SubImage(bounds.Inset(-s.unit / 4))
	result, err := model.Predict(ctx, crop)
	if err != nil {
		return nil, err
	}
	cells := make([]grid.Cell, len(result.Table.Cells))
	for i, c := range result.Table.Cells {
		cells[i] = grid.Cell{Span: image.Rect(c.Column, c.Row, c.Column+c.ColumnSpan, c.Row+c.RowSpan), Box: rectOf(c.Box).Add(crop.Bounds().Min)}
	}
	return cells, nil
}

func (s *sheet) tableBlock(t tabulation) draft {
	table := &Table{Rows: t.Rows, Columns: t.Columns}
	rows := make([][]string, t.Rows)
	for _, c := range t.Cells {
		own := make([]piece, len(c.Texts))
		for i, text := range c.Texts {
			own[i] = t.parts[text]
		}
		cell := Cell{c.Span.Min.Y, c.Span.Min.X, c.Span.Dy(), c.Span.Dx(), textOf(own), s.toPage(c.Box), linesOf(own)}
		table.Cells, rows[cell.Row] = append(table.Cells, cell), append(rows[cell.Row], cell.Text)
	}
	lines := make([]string, len(rows))
	for i, cells := range rows {
		lines[i] = strings.Join(cells, "\t")
	}
	first := slices.MinFunc(t.parts, func(a, b piece) int { return a.rank - b.rank })
	return draft{Block: Block{Role: RoleTable, Text: strings.Join(lines, "\n"), Table: table}, rect: t.bounds, rank: first.rank}
}
