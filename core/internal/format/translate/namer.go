package translate

import (
	"cmp"
	"strconv"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// The variables through which Paddle passes inputs and outputs.
const (
	feedList  = "feed"
	fetchList = "fetch"
)

// namer gives every variable of a legacy program a name of its own. The names of weights, feeds and fetches
// are the model's interface, so they are set aside first.
type namer struct {
	// sources holds the names of weights and feeds, and fetches the other names that are fetched.
	sources, fetches, taken map[string]bool
	fetchedAs               map[*ir.Value]string
	count                   int
}

func newNamer(program *ir.Program, registry *op.Registry) *namer {
	n := &namer{
		sources: map[string]bool{}, fetches: map[string]bool{}, fetchedAs: map[*ir.Value]string{},
		taken: map[string]bool{feedList: true, fetchList: true, emptyName: true, "": true},
	}
	for o := range program.Body.Walk() {
		name, _ := o.Attrs["name"].(ir.String)
		weight, isWeight := o.ParameterName()
		switch schema := registry.Lookup(o.Name); {
		case isWeight:
			n.sources[weight] = true
		case schema == nil:
		case schema.Traits.Has(op.Feed):
			n.sources[string(name)] = true
		case schema.Traits.Has(op.Fetch):
			n.fetches[string(name)] = true
			n.fetchedAs[o.Operand(0)] = string(name)
		}
	}
	return n
}

// claim takes a name, and reports whether it was free.
func (n *namer) claim(name string) bool {
	free := !n.taken[name]
	n.taken[name] = true
	return free
}

func (n *namer) claimFetch(name string) bool { return !n.sources[name] && n.claim(name) }

// nameFor returns the name under which a value is fetched, or else one like that which it had.
func (n *namer) nameFor(v *ir.Value) string {
	if name, isFetched := n.fetchedAs[v]; isFetched && n.claimFetch(name) {
		return name
	}
	return n.fresh(v.Name)
}

// fresh returns a free name: the given one, if it can.
func (n *namer) fresh(wish string) string {
	name := wish
	for n.sources[name] || n.fetches[name] || !n.claim(name) {
		name = cmp.Or(wish, "tmp") + "_" + strconv.Itoa(n.count)
		n.count++
	}
	return name
}
