package custom

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/op"
)

// Sharding labels the axes of an op's tensors with letters, as an einsum equation does: a matmul takes
// "mk" and "kn", and gives "mn". It promises that if all the axes of one letter are cut into equal pieces, the kernel
// turns the n-th pieces of the inputs into those of the outputs, or into an addend of an output that lacks the letter.
// A dot marks an axis that is never cut. With the zero value the op runs replicated.
type Sharding struct {
	// Inputs and Outputs have, by declared name, one string for a tensor, and one for each item of a vector.
	// What they say of an absent one is ignored. An output that is in place has its input's labels,
	// and a letter that it lacks is never cut.
	Inputs, Outputs map[string][]string
}

const (
	letters   = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	wholeAxis = '.'
)

// shard calls the user's rule. Package shard holds the labels to the tensors' number and ranks.
func (d *declared) shard(in *op.Args, r *spmd.Rule) {
	var s Sharding
	meta := d.meta(in)
	r.Err = guard("Shard function", func() (err error) { s, err = d.Shard(meta); return err })
	if r.Err != nil || !labelsAny(s.Inputs) && !labelsAny(s.Outputs) {
		return
	}
	cuttable := d.cuttable(s, meta)
	for _, input := range d.Inputs {
		r.In(input, readLabels(r, input, s.Inputs[input], cuttable)...)
	}
	for _, output := range d.Outputs {
		if input := d.overwrites[output]; input != "" {
			r.Out(output, r.Operands[input]...)
		} else {
			r.Out(output, readLabels(r, output, s.Outputs[output], cuttable)...)
		}
	}
}

// cuttable returns the letters that every tensor that is overwritten has. Each rank's output starts with its input's
// contents, so it cannot be an addend.
func (d *declared) cuttable(s Sharding, meta *Meta) string {
	common := []rune(letters)
	for input := range d.InPlace {
		for _, term := range s.Inputs[input] {
			common = slices.DeleteFunc(common, func(letter rune) bool { return len(meta.Inputs[input]) > 0 && !strings.ContainsRune(term, letter) })
		}
	}
	return string(common)
}

func labelsAny(slots map[string][]string) bool {
	return len(slices.Concat(slices.Collect(maps.Values(slots))...)) > 0
}

func readLabels(r *spmd.Rule, name string, terms []string, cuttable string) []spmd.Axes {
	items := make([]spmd.Axes, len(terms))
	for i, term := range terms {
		for _, letter := range term {
			if letter != wholeAxis && (!strings.ContainsRune(letters, letter) || strings.Count(term, string(letter)) > 1) {
				r.Err = fmt.Errorf("its Shard function labels %s with %.40q, want a dot or a letter of its own for each axis", name, term)
				return nil
			}
			label := spmd.Whole
			if strings.ContainsRune(cuttable, letter) {
				label = int(letter)
			}
			items[i] = append(items[i], label)
		}
	}
	return items
}
