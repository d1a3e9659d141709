package index

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// These ops pass messages along the edges of a graph, from the nodes in src_index to those in dst_index.

// edges gives the two ends of the edges one dtype.
var edges = declare.Takes{"dst_index": func(in *op.Args) tensor.DType { return in.DType("src_index") }}

var receiveNames = op.Names{"src_index": "Src_index", "dst_index": "Dst_index", "out_size": "Out_size|out_size", "dst_count": "Dst_count"}

const receiveParams = `str reduce_op = "SUM", IntArray out_size = {0}) -> out, intermediate dst_count`

// sendURecv sends each source's row of x, and pools what each target receives.
var sendURecv = declare.Op{
	Signature: "send_u_recv(Tensor x, Tensor src_index, Tensor dst_index, " + receiveParams,
	Legacy:    []declare.Legacy{{Type: "graph_send_recv", Names: receiveNames}},
	Takes:     edges,
	InferMeta: func(m *op.Meta) error { return inferReceived(m, m.Shape("x")) },
	Kernels: onHost(tensor.Reals, func(c *op.Call) error {
		sources, err := naturals(c.Ints("src_index"), c.Shape("x")[0])
		if err != nil {
			return err
		}
		messages := c.Eval("gather", c.Tensor("x"), tensorOf(sources))
		sizes, err := poolRows(c, messages, c.Ints("dst_index"), c.ResultType("out").Shape[0], c.Str("reduce_op"))
		if err == nil {
			c.Set("dst_count", sizes)
		}
		return err
	}),
	Gradient: adjoint.Of(func(r adjoint.Rule) {
		x, sources := r.In("x"), r.In("src_index")
		d := unpool(r, x.Apply("gather", sources), r.In("dst_index"), r.Out("dst_count"), r.Str("reduce_op"))
		r.Give("x", x.Zeros().Apply("index_add", sources, d, 0))
	}),
}

// sendUERecv is like sendURecv, and joins each edge's row of y to its message.
var sendUERecv = declare.Op{
	Signature: `send_ue_recv(Tensor x, Tensor y, Tensor src_index, Tensor dst_index, str message_op = "ADD", ` + receiveParams,
	Legacy:    []declare.Legacy{{Type: "graph_send_ue_recv", Names: receiveNames}},
	Takes:     edges,
	InferMeta: func(m *op.Meta) error {
		row, err := messageShape(m)
		if err != nil {
			return err
		}
		return inferReceived(m, slices.Concat(m.Shape("x")[:1], row))
	},
	Decompose: prim.Many(func(in prim.Args) []prim.Term {
		messages := joinRows(in, in.In("x").Apply("gather", in.In("src_index")), in.In("y"))
		size := in.In("out_size").ReshapeTo(1).As(tensor.Int64)
		targets := size.Is("greater_than", 0).Choose(size, in.In("x").Dim(0))
		edges := in.Build("arange", 0, messages.Dim(0), 1, in.DType("dst_index"))
		out := messages.Apply("send_u_recv", edges, in.In("dst_index"), ir.Named{"reduce_op": in.Str("reduce_op"), "out_size": targets})
		return []prim.Term{out, out.Sibling(1)}
	}),
}

// sendUV gives each edge its source's row of x, joined with its target's row of y.
var sendUV = declare.Op{
	Signature: `send_uv(Tensor x, Tensor y, Tensor src_index, Tensor dst_index, str message_op = "ADD") -> out`,
	Legacy:    []declare.Legacy{{Type: "graph_send_uv"}},
	Takes:     edges,
	InferMeta: func(m *op.Meta) error {
		row, err := messageShape(m)
		m.Set("out", m.DType("x"), slices.Concat(tensor.Shape{m.Shape("src_index").Len()}, row))
		return err
	},
	Decompose: prim.One(func(in prim.Args) prim.Term {
		return joinRows(in, in.In("x").Apply("gather", in.In("src_index")), in.In("y").Apply("gather", in.In("dst_index")))
	}),
}

// inferReceived takes the shape that the result has unless out_size says otherwise.
func inferReceived(m *op.Meta, nodes tensor.Shape) error {
	count := tensor.Unknown
	if m.Known("out_size") && len(nodes) > 0 {
		count = nodes[0]
		if size := m.Ints("out_size"); len(size) > 0 && size[0] > 0 {
			count = size[0]
		}
	}
	_, err := listShape(m, "src_index")
	if err := cmp.Or(err, wantPooling(m, "reduce_op", "dst_index", "src_index")); err != nil {
		return err
	}
	m.Set("out", m.DType("x"), infermeta.With(nodes, 0, count))
	m.Set("dst_count", tensor.Int32, tensor.Shape{count})
	return nil
}

var messageOps = map[string]string{"ADD": "add", "MUL": "multiply"}

// messageShape returns the shape to which the rows of x and y broadcast.
func messageShape(m *op.Meta) (tensor.Shape, error) {
	x, y := m.Shape("x"), m.Shape("y")
	switch how := m.Str("message_op"); {
	case messageOps[how] == "":
		return nil, fmt.Errorf("message_op is %q, want ADD or MUL", how)
	case len(x) == 0 || len(y) == 0:
		return nil, errors.New("x or y has the shape [], want a rank of 1 or more")
	}
	return infermeta.Broadcast(x[1:], y[1:])
}

// joinRows applies message_op to each row of x and the same row of y.
func joinRows(in prim.Args, x, y prim.Term) prim.Term {
	for x.Rank() < y.Rank() {
		x = x.Unsqueeze(1)
	}
	for y.Rank() < x.Rank() {
		y = y.Unsqueeze(1)
	}
	return x.Zip(messageOps[in.Str("message_op")], y)
}
