package sequence

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// beamSearch takes one step for some sources. The LoD of scores divides the prefixes, one for each row, among the sources;
// that of the results does the same, and then divides the candidates among the prefixes.
var beamSearch = declare.Op{
	Signature: `beam_search(Tensor pre_ids, Tensor pre_scores, Tensor? ids, Tensor scores, int level, int beam_size, int end_id,
		bool is_accumulated = true) -> selected_ids, selected_scores, parent_idx`,
	Legacy: []declare.Legacy{{Type: "beam_search", Names: op.Names{
		"pre_ids": "pre_ids", "pre_scores": "pre_scores", "ids": "ids", "scores": "scores",
		"selected_ids": "selected_ids", "selected_scores": "selected_scores", "parent_idx": "parent_idx",
	}}},
	InferMeta: func(m *op.Meta) error {
		setDivided(m, "selected_ids", tensor.Int64, tensor.Shape{tensor.Unknown, 1})
		setDivided(m, "selected_scores", tensor.Float32, tensor.Shape{tensor.Unknown, 1})
		setDivided(m, "parent_idx", tensor.Int32, tensor.Shape{tensor.Unknown})
		if err := cmp.Or(wantRows(m.Args, "scores"), wantBeam(m)); err != nil {
			return err
		}
		scores := m.Shape("scores")
		for _, name := range []string{"pre_ids", "pre_scores"} {
			if !infermeta.Agree(m.Shape(name).Len(), scores[0]) {
				return fmt.Errorf("%s has the shape %v, want an element for each of %d prefixes", name, m.Shape(name), scores[0])
			}
		}
		return infermeta.WantShape(m, "ids", scores...)
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Reals, searchBeam)},
}

func wantBeam(m *op.Meta) error {
	if size := m.Int("beam_size"); size < 1 {
		return fmt.Errorf("beam_size is %d, want 1 or more", size)
	}
	return nil
}

type candidate struct {
	prefix int
	id     int64
	score  float32
}

func searchBeam(c *op.Call) error {
	levels, level := c.Tensor("scores").LoD(), c.Int("level")
	if level < 0 || level >= len(levels) {
		return fmt.Errorf("level is %d, and scores has %d levels of LoD", level, len(levels))
	}
	sources := slices.Clone(levels[level])
	for _, finer := range levels[level+1:] {
		for i, offset := range sources {
			sources[i] = finer[offset]
		}
	}
	var ids []int64
	var scores []float32
	var parents []int32
	counts := make([]span, c.Shape("scores")[0])
	for _, source := range spansBetween(sources) {
		for _, chosen := range bestCandidates(c, source) {
			ids, scores, parents = append(ids, chosen.id), append(scores, chosen.score), append(parents, int32(chosen.prefix))
			counts[chosen.prefix].count++
		}
	}
	c.Set("parent_idx", tensor.Vector(parents...))
	return setBeams(c, tensor.Vector(ids...), tensor.Vector(scores...), []int{len(ids), 1}, sources, offsetsOf(counts))
}

// bestCandidates returns a source's beam in the order of the prefixes, or nothing if all of it had ended before this step.
func bestCandidates(c *op.Call, source span) []candidate {
	lastIDs, lastScores, end := op.In[int64](c, "pre_ids"), op.In[float32](c, "pre_scores"), int64(c.Int("end_id"))
	ids, scores, width, accumulated := op.In[int64](c, "ids"), op.In[float32](c, "scores"), c.Shape("scores")[1:].Len(), c.Bool("is_accumulated")
	var all []candidate
	for prefix := source.start + source.count - 1; prefix >= source.start; prefix-- { // of equal scores, Paddle prefers the later prefix
		if lastIDs[prefix] == end {
			all = append(all, candidate{prefix, end, lastScores[prefix]})
			continue
		}
		for i, score := range scores[prefix*width:][:width] {
			next := candidate{prefix, int64(i), score}
			if ids != nil {
				next.id = ids[prefix*width+i]
			}
			if !accumulated {
				next.score = lastScores[prefix] + float32(math.Log(float64(score)))
			}
			all = append(all, next)
		}
	}
	slices.SortStableFunc(all, pace.Comparing(c, func(a, b candidate) int { return cmp.Compare(b.score, a.score) }))
	best := all[:min(len(all), c.Int("beam_size"))]
	if !slices.ContainsFunc(best, func(b candidate) bool { return lastIDs[b.prefix] != end }) {
		return nil
	}
	slices.SortStableFunc(best, func(a, b candidate) int { return a.prefix - b.prefix })
	return best
}

// setBeams sets the first two results.
func setBeams(c *op.Call, ids, scores *tensor.Tensor, shape []int, levels ...[]int) error {
	for i, values := range []*tensor.Tensor{ids, scores} {
		divided, err := tensor.Must(values.Reshape(shape...)).WithLoD(levels...)
		if err != nil {
			return err
		}
		c.Set(c.Schema.Results[i].Name, divided)
	}
	return nil
}

// beamSearchDecode follows the candidates of the last step back through arrays of beam_search's results.
// The sentences of a source come with the best first.
var beamSearchDecode = declare.Op{
	Signature: "beam_search_decode(Any ids, Any scores, int beam_size, int end_id) -> sentence_ids, sentence_scores",
	Legacy:    []declare.Legacy{{Type: "beam_search_decode"}},
	InferMeta: func(m *op.Meta) error {
		if m.Type("ids").Kind != ir.TensorArray || m.Type("scores").Kind != ir.TensorArray {
			return errors.New("ids and scores must be tensor arrays")
		}
		setDivided(m, "sentence_ids", tensor.Int64, tensor.Shape{tensor.Unknown})
		setDivided(m, "sentence_scores", cmp.Or(m.DType("scores"), tensor.Float32), tensor.Shape{tensor.Unknown})
		return wantBeam(m)
	},
	Kernels: []op.Kernel{op.OnHost(tensor.AllDTypes, decodeBeams)},
}

// A beamStep is what beam_search gave.
type beamStep struct {
	ids               []int64
	scores            []float64
	sources, prefixes []int
}

func readBeamSteps(c *op.Call) ([]beamStep, error) {
	ids, scores := c.Tensors("ids"), c.Tensors("scores")
	if len(ids) == 0 || len(ids) != len(scores) {
		return nil, fmt.Errorf("ids has %d steps and scores has %d, want as many, and at least one", len(ids), len(scores))
	}
	steps := make([]beamStep, len(ids))
	for i, t := range ids {
		if t == nil || scores[i] == nil || len(t.LoD()) != 2 || t.Len() != scores[i].Len() || t.Len() != t.Shape()[0] {
			return nil, fmt.Errorf("step %d is not a column of ids with two levels of LoD, and a score for each", i)
		}
		steps[i] = beamStep{tensor.Values[int64](t), tensor.Values[float64](scores[i]), t.LoD()[0], t.LoD()[1]}
		if i > 0 && (len(steps[i].sources) != len(steps[0].sources) || len(steps[i].prefixes)-1 > len(steps[i-1].ids)) {
			return nil, fmt.Errorf("step %d has other sources than the step before, or more prefixes than that has candidates", i)
		}
	}
	return steps, nil
}

type sentence struct {
	ids    []int64
	scores []float64
}

// sentencesOf starts from the last step at which a source has candidates. A sentence ends in one end_id at most.
func sentencesOf(steps []beamStep, source int, end int64) (sentences []sentence) {
	for last := len(steps) - 1; last >= 0 && sentences == nil; last-- {
		final := steps[last]
		for candidate := final.prefixes[final.sources[source]]; candidate < final.prefixes[final.sources[source+1]]; candidate++ {
			var s sentence
			at := candidate
			for _, step := range slices.Backward(steps[:last+1]) {
				if step.ids[at] != end || s.ids == nil {
					s.ids, s.scores = append(s.ids, step.ids[at]), append(s.scores, step.scores[at])
				}
				at = sort.SearchInts(step.prefixes, at+1) - 1
			}
			sentences = append(sentences, s)
		}
	}
	slices.SortStableFunc(sentences, func(a, b sentence) int { return cmp.Compare(b.scores[0], a.scores[0]) })
	for _, s := range sentences {
		slices.Reverse(s.ids)
		slices.Reverse(s.scores)
	}
	return sentences
}

func decodeBeams(c *op.Call) error {
	steps, err := readBeamSteps(c)
	if err != nil {
		return err
	}
	var all sentence
	sources, offsets := []int{0}, []int{0}
	for source := range len(steps[0].sources) - 1 {
		c.Checkpoint()
		sentences := sentencesOf(steps, source, int64(c.Int("end_id")))
		for _, s := range sentences {
			all.ids, all.scores = append(all.ids, s.ids...), append(all.scores, s.scores...)
			offsets = append(offsets, len(all.ids))
		}
		sources = append(sources, len(offsets)-1)
	}
	return setBeams(c, tensor.Vector(all.ids...), tensor.Vector(all.scores...).As(c.ResultType("sentence_scores").DType), []int{len(all.ids)}, sources, offsets)
}
