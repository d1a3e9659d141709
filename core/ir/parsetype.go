package ir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core/tensor"
)

// typ reads a type. Paddle's versions differ in the dialect that they put before its name.
func (p *parser) typ(depth int) Type {
	if depth > MaxNesting {
		p.fail(p.pos, "types nest deeper than the limit of %d", MaxNesting)
	}
	if p.accept(nullType) {
		return Type{}
	}
	_ = p.accept("builtin.") || p.accept("pd_op.")
	switch {
	case p.accept("tensor<"):
		return p.shaped(Tensor)
	case p.accept("tensor_array<"):
		return p.shaped(TensorArray)
	case !p.accept("vec["):
		p.want("a type, such as tensor<-1x3xf32>")
	}
	vector := VectorOf()
	p.list("]", func() { vector.Items = append(vector.Items, p.typ(depth+1)) })
	return vector
}

// shaped reads "2x3xf32>".
func (p *parser) shaped(kind Kind) Type {
	t := Type{Kind: kind}
	for {
		dim, _, more := strings.Cut(p.peekWord(), "x")
		if !more {
			break
		}
		d, err := strconv.Atoi(strings.Replace(dim, "?", "-1", 1))
		if err != nil {
			p.fail(p.pos, "found %.40q, want a dimension", dim)
		}
		if t.Shape = append(t.Shape, max(d, tensor.Unknown)); t.Rank() > tensor.MaxRank {
			p.fail(p.pos, "the rank is past the limit of %d", tensor.MaxRank)
		}
		p.advance(len(dim) + len("x"))
	}
	element := slices.Index(elementNames, p.peekWord())
	if element < 0 {
		p.want("an element type: " + strings.Join(elementNames[tensor.Bool:], ", "))
	}
	t.DType = tensor.DType(element)
	p.advance(len(elementNames[element]))
	p.expect(">")
	return t
}
