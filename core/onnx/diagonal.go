package onnx

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/prim"
)

var diagonalRules = map[string]rule{
	"tril": triangle(value.atMost), "triu": triangle(value.atLeast),
	"diagonal": one(func(c *call) value { return diagonal(c.x(), c.Int("offset"), c.Int("axis1"), c.Int("axis2")) }),
	"trace": one(func(c *call) value {
		return diagonal(c.x(), c.Int("offset"), c.Int("axis1"), c.Int("axis2")).wide().sum(-1)
	}),
	"diag_embed": one(embedDiagonal),
	"fill_diagonal_tensor": one(func(c *call) value {
		line := diagonal(c.x().positions(), c.Int("offset"), c.Int("dim1"), c.Int("dim2"))
		return c.x().put(line, c.in("y").expand(line.sizes()), "")
	}),
	"fill_diagonal": one(func(c *call) value {
		x := c.x()
		if x.rank() != 2 {
			refuse("only a matrix can be written")
		}
		rows, columns := x.dim(0).iota().unsqueeze(1), x.dim(1)
		if c.Bool("wrap") {
			rows = rows.mod(columns.add(1))
		}
		return x.unless(columns.iota().sub(rows).equal(c.Int("offset")).and(rows.less(columns)), c.Float("value"))
	}),
}

func triangle(keeps func(x value, y any) value) rule {
	return one(func(c *call) value {
		x := c.x()
		return x.where(keeps(x.dim(-1).iota().sub(x.dim(-2).iota().unsqueeze(1)), c.Int("diagonal")), 0)
	})
}

// diagonal runs along a new last axis.
func diagonal(x value, offset, rowAxis, columnAxis int) value {
	rowAxis, columnAxis = x.axis(rowAxis), x.axis(columnAxis)
	others := slices.DeleteFunc(prim.Span(0, x.rank()), func(axis int) bool { return axis == rowAxis || axis == columnAxis })
	rows, columns, firstRow, firstColumn := x.dim(rowAxis), x.dim(columnAxis), max(-offset, 0), max(offset, 0)
	i := rows.sub(firstRow).min(columns.sub(firstColumn)).max(0).iota()
	matrices := x.transpose(append(others, rowAxis, columnAxis)...)
	return matrices.reshape(matrices.dims(0, len(others)), rows.mul(columns)).gather(-1, i.add(firstRow).mul(columns).add(i.add(firstColumn)))
}

func embedDiagonal(c *call) value {
	x, offset, rank := c.x(), c.Int("offset"), c.out().Rank()
	side, axes := x.dim(-1).add(max(offset, -offset)), []int{(c.Int("dim1") + rank) % rank, (c.Int("dim2") + rank) % rank}
	var sizes []any
	for axis := range x.rank() - 1 {
		sizes = append(sizes, x.dim(axis))
	}
	sizes = slices.Insert(slices.Insert(sizes, slices.Min(axes), any(side)), slices.Max(axes), any(side))
	zeros := x.operand(0).expand(c.list(sizes...)).ranked(rank)
	return zeros.put(diagonal(zeros.positions(), offset, axes[0], axes[1]), x, "")
}
