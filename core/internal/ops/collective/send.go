package collective

import (
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/ranks"
)

func pointToPoint() []declare.Op {
	const (
		peer     = ring + ", int peer = 0"
		expected = peer + ", DataType dtype = float32, int[] out_shape = {}"
		part     = "int num = 1, int id = 0"
		dynamic  = calcStream + ", bool dynamic_shape = false"
	)
	return []declare.Op{
		communicating(newOp("send_v2(Tensor x, "+peer+", "+dynamic+")", func(*op.Meta) error { return nil }), sendWhole),
		communicating(newOp("recv_v2("+expected+", "+dynamic+") -> out", inferReceived), receiveWhole),
		communicating(withoutStream(newOp("partial_send(Tensor x, "+peer+", "+calcStream+", "+part+")", inferPartSent)), sendPart),
		communicating(newOp("partial_recv("+expected+", "+part+") -> out", inferPartReceived), receivePart),
	}
}

func inferReceived(m *op.Meta) error {
	shape := tensor.Shape(m.Ints("out_shape"))
	if m.Bool("dynamic_shape") { // the rank is a guess, and is not 0 since a plan would rely on that
		shape = infermeta.UnknownShape(max(len(shape), m.Declared("out").Rank(), 1))
	}
	m.Set("out", m.DataType("dtype"), shape)
	return nil
}

func inferPartSent(m *op.Meta) error { return checkPart(m, m.Shape("x"), "id", "num") }

func inferPartReceived(m *op.Meta) error {
	shape := tensor.Shape(m.Ints("out_shape"))
	if !shape.Known() {
		return fmt.Errorf("out_shape is %v, want known dimensions", shape)
	}
	m.Set("out", m.DataType("dtype"), shape)
	return checkPart(m, shape, "id", "num")
}

func sendWhole(r *onRing) error { return r.send(0, 1) }

func sendPart(r *onRing) error { return r.send(r.Int("id"), r.Int("num")) }

func (r *onRing) send(index, count int) error {
	peer, err := r.position("peer")
	if err != nil {
		return err
	}
	x := r.Tensor("x")
	r.intent.DType, r.intent.Shape, r.intent.Part, r.intent.Parts = x.DType(), x.Shape(), index, count
	data := memory.MustAllocate(len(x.Bytes()) / count)
	copy(data, part(x, index, count))
	return r.rank.Give(r.Context(), r.intent.Group[peer], &r.intent, data)
}

func receiveWhole(r *onRing) error {
	sent, data, err := r.receive(0, 1, r.Bool("dynamic_shape"))
	if err != nil {
		return err
	}
	out, err := tensor.FromBytes(sent.DType, data, sent.Shape...)
	if err == nil {
		r.Set("out", out)
	}
	return err
}

// receivePart gives zeros in the other parts, which Paddle leaves uninitialised.
func receivePart(r *onRing) error {
	index, count, out := r.Int("id"), r.Int("num"), r.Result("out")
	_, data, err := r.receive(index, count, false)
	clear(out.Bytes())
	copy(part(out, index, count), data)
	return err
}

func (r *onRing) receive(index, count int, anyShape bool) (*ranks.Intent, []byte, error) {
	peer, err := r.position("peer")
	if err != nil {
		return nil, nil, err
	}
	want := r.ResultType("out")
	r.intent.DType, r.intent.Shape, r.intent.Part, r.intent.Parts = want.DType, want.Shape, index, count
	return r.rank.Take(r.Context(), r.intent.Group[peer], r.intent, anyShape)
}
