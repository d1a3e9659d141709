package sequence

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// A tie between paths is broken by the last bit of their scores, so decoding works in the operands' own precision.
type score interface{ float32 | float64 }

var viterbiDecode = declare.Op{
	Signature: "viterbi_decode(Tensor potentials, Tensor transition_params, Tensor lengths, bool include_bos_eos_tag = true) -> scores, path",
	Legacy:    []declare.Legacy{{Type: "viterbi_decode", Names: op.Names{"potentials": "Input", "transition_params": "Transition", "lengths": "Length"}}},
	Takes:     declare.Takes{"lengths": declare.Int64},
	InferMeta: inferViterbi,
	Symbolic: func(o *symbolic.Op) {
		potentials := o.Dims("potentials")
		batch := o.Match("lengths", potentials[0])[0]
		o.Match("transition_params", potentials[2], potentials[2])
		o.Set("scores", batch)
		o.Set("path", batch, dim.Expr{})
	},
	Kernels: []op.Kernel{
		op.OnHost(tensor.Only(tensor.Float32), runViterbi[float32]), op.OnHost(tensor.Only(tensor.Float64), runViterbi[float64]),
	},
}

var crfDecoding = declare.Op{
	Signature: "crf_decoding(Tensor emission, Tensor transition, Tensor? label, Tensor? length) -> viterbi_path",
	Legacy:    []declare.Legacy{{Type: "crf_decoding"}},
	Takes:     declare.Takes{"label": declare.Int64, "length": declare.Int64},
	InferMeta: inferCRF,
	Kernels: []op.Kernel{
		op.OnHost(tensor.Only(tensor.Float32), runCRF[float32]), op.OnHost(tensor.Only(tensor.Float64), runCRF[float64]),
	},
}

func inferViterbi(m *op.Meta) error {
	if err := infermeta.WantRank(m, "potentials", 3); err != nil {
		return err
	}
	shape := m.Shape("potentials")
	batch, tags := shape[0], shape[2]
	if shape[1] == 0 || tags == 0 || tags == 1 && m.Bool("include_bos_eos_tag") {
		return fmt.Errorf("potentials has the shape %v, want at least one step, and one tag or the two that begin and end", shape)
	}
	m.Set("scores", m.DType("potentials"), tensor.Shape{batch})
	m.Set("path", tensor.Int64, tensor.Shape{batch, tensor.Unknown})
	return cmp.Or(infermeta.WantShape(m, "transition_params", tags, tags), infermeta.WantShape(m, "lengths", batch))
}

func runViterbi[T score](c *op.Call) error {
	steps, tags := c.Shape("potentials")[1], c.Shape("potentials")[2]
	lengths, err := readLengths(c.Args, "lengths", steps)
	if err != nil {
		return err
	}
	model := chain[T]{tags: tags, transitions: op.In[T](c, "transition_params")}
	if c.Bool("include_bos_eos_tag") { // Paddle reads both as rows
		model.start, model.stop = model.transitions[(tags-1)*tags:], model.transitions[(tags-2)*tags:][:tags]
	}
	longest := slices.Max(append(lengths, 0))
	potentials, scores := op.In[T](c, "potentials"), op.Out[T](c, "scores")
	paths := op.Into[int64](c, c.Allocate("path", len(lengths), longest))
	c.For(len(lengths), steps*tags*tags, func(first, end int) {
		for i := first; i < end; i++ {
			scores[i] = model.decode(c, paths[i*longest:][:lengths[i]], potentials[i*steps*tags:])
		}
	})
	return nil
}

func inferCRF(m *op.Meta) error {
	rank := 2
	if m.Has("length") {
		rank = 3
	}
	if err := infermeta.WantRank(m, "emission", rank); err != nil {
		return err
	}
	emission := m.Shape("emission")
	path, tags := tensor.Shape{emission[0], 1}, emission[rank-1]
	if m.Has("length") {
		path = emission[:2]
	}
	switch {
	case tags == 0:
		return fmt.Errorf("emission has the shape %v, want at least one tag", emission)
	case m.Has("length") && !infermeta.Agree(m.Shape("length").Len(), emission[0]):
		return fmt.Errorf("length has the shape %v, want [%d]", m.Shape("length"), emission[0])
	case m.Has("label") && !infermeta.Agree(m.Shape("label").Len(), path.Len()):
		return fmt.Errorf("label has the shape %v, want %v", m.Shape("label"), path)
	}
	m.Set("viterbi_path", tensor.Int64, path)
	return infermeta.WantShape(m, "transition", infermeta.Sum(tags, 2), tags)
}

// runCRF gives the best path or, if there is a label, 1 wherever the path agrees with it.
func runCRF[T score](c *op.Call) error {
	sequences, err := sequencesOf(c.Args, "emission")
	if c.Has("length") {
		sequences, err = paddedSequences(c.Args, "length", c.Shape("emission")[1])
	}
	if err != nil {
		return err
	}
	tags, weights := c.Shape("transition")[1], op.In[T](c, "transition")
	model := chain[T]{tags: tags, start: weights[:tags], stop: weights[tags : 2*tags], transitions: weights[2*tags:]}
	emissions, labels, paths := op.In[T](c, "emission"), op.In[int64](c, "label"), op.Out[int64](c, "viterbi_path")
	for _, s := range sequences {
		if s.count == 0 {
			continue
		}
		path := paths[s.start:][:s.count]
		model.decode(c, path, emissions[s.start*tags:])
		for i := 0; labels != nil && i < len(path); i++ {
			if path[i] == labels[s.start+i] {
				path[i] = 1
			} else {
				path[i] = 0
			}
		}
	}
	return nil
}

// A chain scores sequences of tags.
type chain[T score] struct {
	tags int
	// transitions has a row for the earlier tag, and a column for the later.
	transitions []T
	// start and stop score the first and the last tag, or are nil.
	start, stop []T
}

// decode fills path with the best tags, the lowest where several are equal, and returns their score.
// As in Paddle, an empty path scores as its first step would, without stopping.
func (m chain[T]) decode(c *op.Call, path []int64, emissions []T) T {
	best, next := slices.Clone(emissions[:m.tags]), make([]T, m.tags)
	addTo(best, m.start)
	if len(path) == 0 {
		return slices.Max(best)
	}
	sources := make([]int32, len(path)*m.tags)
	for step := 1; step < len(path); step++ {
		c.Checkpoint()
		m.extend(next, sources[step*m.tags:][:m.tags], best)
		addTo(next, emissions[step*m.tags:][:m.tags])
		best, next = next, best
	}
	addTo(best, m.stop)
	total := slices.Max(best)
	tag := max(slices.Index(best, total), 0)
	for step := len(path) - 1; step >= 0; step-- {
		path[step], tag = int64(tag), int(sources[step*m.tags+tag])
	}
	return total
}

// extend finds, for each tag, the best score of reaching it and the tag from which that comes.
func (m chain[T]) extend(next []T, sources []int32, best []T) {
	for from, reached := range best {
		for to, transition := range m.transitions[from*m.tags:][:m.tags] {
			if total := reached + transition; from == 0 || total > next[to] {
				next[to], sources[to] = total, int32(from)
			}
		}
	}
}

func addTo[T score](sums, values []T) {
	for i, value := range values {
		sums[i] += value
	}
}
