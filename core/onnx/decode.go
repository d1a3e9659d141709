package onnx

var decodingRules = map[string]rule{
	"viterbi_decode": func(c *call) []value {
		emissions, transitions, lengths := c.x(), c.in("transition_params"), c.indices("lengths")
		start, stop := emissions.operand(0), emissions.operand(0)
		if c.Bool("include_bos_eos_tag") {
			start, stop = transitions.at(0, -1), transitions.at(0, -2)
		}
		scores, paths := viterbi(emissions, transitions, start, stop, lengths)
		return []value{scores, paths.slice(1, 0, c.list(lengths, 0).reduce("ReduceMax", true, 0))}
	},
	"crf_decoding": one(func(c *call) value {
		if !c.Has("length") {
			refuse("ONNX has no sequence offsets")
		}
		weights, lengths := c.in("transition"), c.indices("length").flat()
		_, paths := viterbi(c.x(), weights.slice(0, 2, toEnd), weights.at(0, 0), weights.at(0, 1), lengths)
		if !c.Has("label") {
			return paths
		}
		return paths.equal(c.indices("label").reshape(paths.sizes())).and(c.x().dim(1).iota().less(lengths.unsqueeze(1)))
	}),
	"gather_tree": one(func(c *call) value {
		ids, parents := c.x(), c.indices("parents")
		steps, beams := ids.dim(0), ids.dim(2).iota().expand(ids.dims(1, 3))
		return c.repeat(steps, []value{beams}, func(i value, carried []value) []value {
			step := steps.sub(1).sub(i)
			return []value{parents.gather(0, step).takeAlong(1, carried[0]), ids.gather(0, step).takeAlong(1, carried[0])}
		})[1].flip(0)
	}),
}

// viterbi returns the best score and tags of each sequence in emissions[batch, steps, tags], with zeros past its end.
func viterbi(emissions, transitions, start, stop, lengths value) (scores, paths value) {
	b, steps, lengths := emissions.b, emissions.dim(1), lengths.unsqueeze(1)
	// A step outside a sequence changes no score, and leads each tag back to itself.
	forward := b.repeat(steps, []value{emissions.at(1, 0).add(start)}, func(step value, best []value) []value {
		live, reached := step.greater(0).and(step.less(lengths)), best[0].unsqueeze(2).add(transitions)
		next := reached.reduce("ReduceMax", false, 1).add(emissions.gather(1, step))
		return []value{next.where(live, best[0]), reached.argmax(1, false).where(live, emissions.dim(2).iota())}
	})
	final, sources := forward[0].add(stop).where(lengths.greater(0), forward[0]), forward[1]
	backward := b.repeat(steps, []value{final.argmax(1, true)}, func(i value, tag []value) []value {
		step := steps.sub(1).sub(i)
		return []value{sources.gather(0, step).takeAlong(1, tag[0]), tag[0].where(step.less(lengths), 0)}
	})
	return final.reduce("ReduceMax", false, 1), backward[1].flip(0).squeeze(2).transpose(1, 0)
}
