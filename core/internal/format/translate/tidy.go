package translate

import (
	"cmp"
	"slices"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/internal/format/programdesc"
)

// tidy drops the literals that nothing reads, and fills in the slots that depend on whole blocks.
func (e *exporter) tidy() {
	e.tidyBlock(e.desc.Blocks[0])
	// Paddle's own programs start with their feeds and end with their fetches, and some readers rely on that.
	rank := map[string]int{"feed": -1, "fetch": 1}
	slices.SortStableFunc(e.desc.Blocks[0].Ops, func(a, b *programdesc.Op) int { return cmp.Compare(rank[a.Type], rank[b.Type]) })
}

// tidyBlock returns the outer variables that the block uses.
func (e *exporter) tidyBlock(b *programdesc.Block) map[string]bool {
	used := map[string]bool{}
	var kept []*programdesc.Op
	for _, o := range slices.Backward(b.Ops) {
		if e.literals[o] && !slices.ContainsFunc(namesIn(o.Outputs), func(name string) bool { return used[name] }) {
			continue
		}
		if body := e.bodies[o]; body != nil {
			listOuter(o, e.tidyBlock(body))
		}
		for _, name := range slices.Concat(namesIn(o.Inputs), namesIn(o.Outputs)) {
			used[name] = true
		}
		for _, attr := range o.Attrs {
			if names, _ := attrconv.Strings(attr.Value); namesVariables(attr) {
				for _, name := range names {
					used[name] = true
				}
			}
		}
		kept = append(kept, o)
	}
	slices.Reverse(kept)
	b.Ops = kept
	b.Vars = slices.DeleteFunc(b.Vars, func(v *programdesc.Var) bool { return !used[v.Name] && !v.Persistable })
	for _, v := range b.Vars {
		delete(used, v.Name)
	}
	return used
}

// listOuter lists the outer variables that an op's body reads, which Paddle would otherwise free too early.
func listOuter(o *programdesc.Op, outer map[string]bool) {
	if o.Type == "while" {
		o.Inputs["X"] = sortedKeys(outer)
		return
	}
	for _, result := range o.Outputs["Out"] {
		delete(outer, result)
	}
	o.Inputs["Input"] = sortedKeys(outer)
}

func namesIn(slots programdesc.Slots) []string {
	var names []string
	for _, slot := range slots {
		names = append(names, slot...)
	}
	return names
}
