package randmodel

import (
	"math"

	"github.com/pir/pir/core/ir"
)

var tokenLayers = []layer{encoder, encoder, bareAttention, product}

// maxTokens bounds the rows of an attention, whose work grows with their square.
const maxTokens = 160

// encoder is a transformer's layer, with the pixels for tokens.
func encoder(n *network, x *ir.Value) *ir.Value {
	for x.Type.Shape[2]*x.Type.Shape[3] > maxTokens {
		x = n.halved(x)
	}
	heads, depth := pick(n.Graph, 1, 2, 3), pick(n.Graph, 4, 8, 15)
	tokens := n.linear(n.Value("transpose", n.Value("flatten", x, 2, 3), []int{0, 2, 1}), heads*depth)
	q, k, v := n.projections(n.layerNorm(tokens), heads, depth)
	attended := n.Value("reshape", n.Value("transpose", n.attention(q, k, v), []int{0, 2, 1, 3}), []int{0, 0, heads * depth})
	tokens = n.Value("add", tokens, n.linear(attended, heads*depth))
	tokens = n.Value("add", tokens, n.linear(activation(n, n.linear(n.layerNorm(tokens), n.width())), heads*depth))
	return n.Value("reshape", n.Value("transpose", tokens, []int{0, 2, 1}), []int{0, 0, x.Type.Shape[2], x.Type.Shape[3]})
}

func (n *network) linear(x *ir.Value, out int) *ir.Value {
	in := x.Type.Shape[x.Type.Rank()-1]
	return n.Value("add", n.Value("matmul", x, n.filter(in, in, out)), n.Weight(out))
}

func (n *network) layerNorm(x *ir.Value) *ir.Value {
	const epsilon = 1e-2 // a smaller one magnifies the rounding of rows that are nearly flat
	width := x.Type.Shape[2]
	return n.Value("layer_norm", x, n.Weight(width), n.Weight(width), epsilon, 2)
}

// projections makes the queries, keys and values by three products, or by one that is then cut.
func (n *network) projections(x *ir.Value, heads, depth int) (q, k, v *ir.Value) {
	project := func(int) *ir.Value {
		return n.Value("transpose", n.Value("reshape", n.linear(x, heads*depth), []int{0, 0, heads, depth}), []int{0, 2, 1, 3})
	}
	if n.oneIn(2) {
		all := n.Value("transpose", n.Value("reshape", n.linear(x, 3*heads*depth), []int{0, -1, 3, heads, depth}), []int{2, 0, 3, 1, 4})
		project = func(i int) *ir.Value {
			return n.Value("slice", all, []int{0}, []int{i}, []int{i + 1}, ir.Named{"decrease_axis": []int{0}})
		}
	}
	return project(0), project(1), project(2)
}

func (n *network) attention(q, k, v *ir.Value) *ir.Value {
	factor, early, transposed := 1/math.Sqrt(float64(q.Type.Shape[3])), n.oneIn(2), n.oneIn(2)
	if early {
		q = n.Value("scale", q, factor)
	}
	if transposed {
		k = n.Value("transpose", k, []int{0, 1, 3, 2})
	}
	scores := n.Value("matmul", q, k, false, !transposed)
	if !early {
		scores = n.Value("scale", scores, factor)
	}
	if n.oneIn(2) {
		scores = n.Value("add", n.anyOrder(scores, n.partner(scores))...)
	}
	return n.Value("matmul", n.exposed(n.Value("softmax", scores)), v)
}

func bareAttention(n *network, x *ir.Value) *ir.Value {
	for x.Type.Shape[2] > maxTokens {
		x = n.halved(x)
	}
	return n.attention(n.Value("tanh", x), n.Value("sigmoid", x), x)
}

func product(n *network, x *ir.Value) *ir.Value {
	in := x.Type.Shape[3]
	return n.Value("matmul", x, n.filter(in, pick(n.Graph, 1, 5, 19), in), false, true)
}
