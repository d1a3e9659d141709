package index

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/mersenne"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// assignPos sorts tokens by their expert, and leaves out those with a negative one. Paddle's GPU kernel gives the tokens
// of an expert in any order; this gives what it would on one thread, the last first.
var assignPos = declare.Op{
	Signature: "assign_pos(Tensor x, Tensor cum_count, Tensor eff_num_len) -> out",
	Legacy:    []declare.Legacy{{Type: "assign_pos", Names: op.Names{"cum_count": "cum_count", "eff_num_len": "eff_num_len"}}},
	InferMeta: func(m *op.Meta) error {
		size, err := infermeta.Size(m, "eff_num_len")
		m.Set("out", m.DType("x"), tensor.Shape{size})
		return err
	},
	Kernels: []op.Kernel{op.OnHost(infermeta.Indices, func(c *op.Call) error {
		out := op.Into[int64](c, c.Allocate("out", c.Int("eff_num_len")))
		return serveTokens(c, "x", "cum_count", func(token int, left int) error {
			if left < 1 || left > len(out) {
				return fmt.Errorf("cum_count puts token %d at %d, want the running totals of the counts, up to %d", token, left-1, len(out))
			}
			out[left-1] = int64(token)
			return nil
		})
	})},
}

// pruneGate gives the expert -1 to the tokens that come after their expert's count is used up.
var pruneGate = declare.Op{
	Signature: "prune_gate_by_capacity(Tensor gate_idx, Tensor expert_count, int64 n_expert = 0, int64 n_worker = 0) -> out_gate_idx",
	Legacy:    []declare.Legacy{{Type: "prune_gate_by_capacity", Names: op.Names{"out_gate_idx": "NewGateIdx"}}},
	InferMeta: infermeta.Unchanged,
	Kernels: []op.Kernel{op.OnHost(infermeta.Indices, func(c *op.Call) error {
		out := op.Out[int64](c, "out_gate_idx")
		copy(out, op.In[int64](c, "gate_idx"))
		return serveTokens(c, "gate_idx", "expert_count", func(token, left int) error {
			if left < 1 {
				out[token] = -1
			}
			return nil
		})
	})},
}

// serveTokens takes one off an expert's count for each of its tokens, and tells serve what the count was before.
func serveTokens(c *op.Call, experts, counts string, serve func(token, left int) error) error {
	left := c.Ints(counts)
	for token, expert := range c.Ints(experts) {
		if expert >= len(left) {
			return fmt.Errorf("%s holds %d, want one of the %d experts of %s", experts, expert, len(left), counts)
		}
		if expert < 0 {
			continue
		}
		if err := serve(token, left[expert]); err != nil {
			return err
		}
		left[expert]--
	}
	return nil
}

// classCenterSample picks the classes of the labels, in order, and then others at random until it has num_samples.
var classCenterSample = declare.Op{
	Signature: `class_center_sample(Tensor label, int num_classes, int num_samples, int ring_id = 0, int rank = 0, int nranks = 1,
		bool fix_seed = false, int seed = 0) -> remapped_label, sampled_local_class_center`,
	Traits: op.Random,
	Legacy: []declare.Legacy{{Type: "class_center_sample"}},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("remapped_label", "label")
		m.Set("sampled_local_class_center", m.DType("label"), tensor.Shape{tensor.Unknown})
		if m.Int("nranks") > 1 {
			return errors.New("nranks is above 1, which Paddle takes only on a GPU")
		}
		if samples := m.Int("num_samples"); samples < 1 || samples > m.Int("num_classes") {
			return fmt.Errorf("num_samples is %d, want 1 to num_classes, %d", samples, m.Int("num_classes"))
		}
		return nil
	},
	Kernels: []op.Kernel{op.OnHost(infermeta.Indices, func(c *op.Call) error {
		n, labels, classes := numbering{numbers: map[int64]int64{}}, op.In[int64](c, "label"), int64(c.Int("num_classes"))
		distinct := numbering{numbers: map[int64]int64{}}
		places := distinct.of(labels)
		if n.of(slices.Sorted(slices.Values(distinct.nodes))); len(labels) > 0 && (n.nodes[0] < 0 || n.nodes[len(n.nodes)-1] >= classes) {
			return fmt.Errorf("label holds %d to %d, want classes below %d", n.nodes[0], n.nodes[len(n.nodes)-1], classes)
		}
		const entryBytes = 64
		if err := memory.Check(entryBytes * c.Int("num_samples")); err != nil {
			return err
		}
		random, meter := rand.New(mersenne.New(c.Int("fix_seed")*(c.Int("seed")+1))), pace.Of(c)
		for samples := c.Int("num_samples"); len(n.nodes) < samples; meter.Spend(entryBytes) {
			n.of([]int64{random.Int64N(classes)})
		}
		remapped, numbers := op.Out[int64](c, "remapped_label"), n.of(distinct.nodes)
		for i, place := range places {
			remapped[i] = numbers[place]
		}
		c.Set("sampled_local_class_center", tensor.Vector(n.nodes...))
		return nil
	})},
}
