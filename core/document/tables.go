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
)

// takeTables returns the page's tables, and the pieces outside them.
func (s *sheet) takeTables(ctx context.Context, model *vision.Predictor, pieces []piece) (tables []draft, rest []piece, err error) {
	for _, c := range s.tableCandidates(pieces) {
		inside, outside := partition(pieces, c.rect)
		if len(inside) < 2 {
			continue
		}
		parts, bounds := s.cellTexts(inside), c.rect.Union(unionOf(inside))
		texts := make([]grid.Text, len(parts))
		for i, p := range parts {
			texts[i] = grid.Text{Box: p.rect, Number: isNumber(p.Text) && !strings.ContainsRune("/-–,", lastRune(p.Text)), Lower: unicode.IsLower(firstRune(p.Text))}
		}
		find := func(ask func() []grid.Cell) grid.Grid {
			return grid.Find(bounds, texts, s.rules.Within(bounds.Inset(-s.unit/4)), ask)
		}
		g := find(func() []grid.Cell { return nil })
		if !c.accepts(g, parts) {
			continue
		}
		if model != nil {
			g = find(func() (cells []grid.Cell) {
				cells, err = s.askForCells(ctx, model, bounds)
				return cells
			})
		}
		if err != nil {
			return nil, nil, fmt.Errorf("table: %w", err)
		}
		tables, pieces = append(tables, s.tableBlock(g, parts, bounds)), outside
	}
	return tables, pieces, nil
}

// cellTexts cuts lines where they run from one cell into the next: at a rule, or at a gap too wide for a space.
func (s *sheet) cellTexts(pieces []piece) (parts []piece) {
	for _, p := range pieces {
		down := s.rules.Within(geom.Core(p.rect)).Down
		parts = append(parts, s.split(p, func(before, after vision.Word) bool {
			a, b := s.toSheet(before.Box), s.toSheet(after.Box)
			between := image.Rectangle{geom.Centre(a), geom.Centre(b).Add(image.Pt(0, 1))}.Canon()
			return slices.ContainsFunc(down, func(rule image.Rectangle) bool { return geom.SharedWidth(rule, between) > 0 }) ||
				-geom.SharedWidth(a, b) > 3*p.rect.Dy()/4 && !unicode.Is(unicode.Sc, lastRune(before.Text))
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

func (s *sheet) tableBlock(g grid.Grid, parts []piece, bounds image.Rectangle) draft {
	table := &Table{Rows: g.Rows, Columns: g.Columns}
	rows := make([][]string, g.Rows)
	for _, c := range g.Cells {
		own := make([]piece, len(c.Texts))
		for i, text := range c.Texts {
			own[i] = parts[text]
		}
		cell := Cell{c.Span.Min.Y, c.Span.Min.X, c.Span.Dy(), c.Span.Dx(), textOf(own), s.toPage(c.Box), linesOf(own)}
		table.Cells, rows[cell.Row] = append(table.Cells, cell), append(rows[cell.Row], cell.Text)
	}
	lines := make([]string, len(rows))
	for i, cells := range rows {
		lines[i] = strings.Join(cells, "\t")
	}
	return draft{Block: Block{Role: RoleTable, Text: strings.Join(lines, "\n"), Table: table}, rect: bounds, rank: parts[0].rank}
}
