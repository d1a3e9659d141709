// Package exec runs programs. A block runs as a chain of plans: each is made for, and cached by, the real shapes of
// the values that it reads, and holds ready tasks over one arena. A plan ends before an op whose shapes depend on data,
// or that has regions, and that op is evaluated alone. In a loop, the ops whose shapes change on every iteration get
// plans of their own, so that the others keep theirs.
package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pir/pir/core/internal/weights"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/driver"
)

// Config is what an Executable runs with.
type Config struct {
	Registry *op.Registry
	Backend  driver.Backend
	// Device, unless it is nil, takes the steps that it supports from the Backend.
	Device driver.DeviceSession
	// Weights takes the constants of a compiled program. If it is nil, they share nothing with any other.
	Weights *weights.Set
	// Threads is how many host kernels may use.
	Threads int
	// CheckNumerics makes the first result that holds a NaN or an infinity an error.
	CheckNumerics bool
	// MemoryBudget, unless it is 0, bounds the bytes of the activations of all runs together.
	MemoryBudget int64
}

// Executable is a compiled program. It is safe for concurrent use.
type Executable struct {
	Config
	body    *block
	blocks  int
	kinds   []ir.Kind // by register
	feeds   []*ir.Op
	fetches []register
	// constants holds the type of each register whose contents are the same in every run.
	constants map[register]ir.Type
	// releasable holds those of them whose types lack their contents.
	releasable map[register]weights.Weight

	// hasEffects says that running the program twice is not the same as running it once.
	hasEffects bool

	plans, varyingPlans *planCache
	calls               sync.Mutex
	lastStretch         atomic.Uint64
	runs                sync.Pool
	// users counts the holds beside its maker's. It is negative once all are gone.
	users atomic.Int64
	// runPool serves runs. evalPool serves single ops and has no budget, since their caller may hold a part of it.
	runPool, evalPool *memoryPool
}

// Compile prepares a program whose ops are all declared, and none in place. Runs take a tensor for each of feeds,
// and return one for each of the fetch ops. The program loses its large weights, and must not change afterwards.
func Compile(program *ir.Program, feeds []*ir.Value, fetches []*ir.Op, config Config) *Executable {
	if config.Weights == nil {
		config.Weights = new(weights.Store).NewSet(program.Params)
	}
	c := compiler{Executable: New(config), numbers: map[*ir.Value]register{nil: 0}}
	fetchEarly(fetches)
	c.body, c.feeds = c.compileBlock(program.Body, feeds), mapped(feeds, (*ir.Value).Op)
	for _, fetch := range fetches {
		result := c.numbers[fetch.Result(0)]
		c.fetches = append(c.fetches, result)
		c.body.lastUse[result] = forever
	}
	c.body.findDeaths()
	c.plans, c.varyingPlans = newPlanCache(c.nodes), newPlanCache(c.nodes)
	weights.Strip(program)
	return c.Executable
}

// fetchEarly moves each fetch next to the op that it reads. Both are then in one plan, and the result needs no copy.
func fetchEarly(fetches []*ir.Op) {
	for _, fetch := range fetches {
		if source := fetch.Operand(0).Op(); source != nil && source.Next() != fetch && len(source.Operands()) > 0 {
			fetch.Block().Insert(fetch, source.Next())
		}
	}
}

// New returns an Executable without a program, for [Executable.Fold].
func New(config Config) *Executable {
	return &Executable{
		Config: config, kinds: []ir.Kind{ir.Absent}, constants: map[register]ir.Type{0: {}}, releasable: map[register]weights.Weight{},
		runPool: newMemoryPool(config.MemoryBudget), evalPool: newMemoryPool(0),
	}
}

type compiler struct {
	*Executable
	numbers map[*ir.Value]register
	nodes   int
}

func (c *compiler) compileBlock(source *ir.Block, args []*ir.Value) *block {
	b := &block{args: c.number(args), yielded: c.number(source.Yielded()), lastUse: map[register]int{}, definedBy: map[register]int{}}
	b.number, c.blocks = c.blocks, c.blocks+1
	mark(b.definedBy, b.args, entry)
	for o := range source.Ops() {
		schema := c.Registry.Lookup(o.Name)
		if o.Name == ir.YieldOp || schema.Traits.Has(op.Feed) || c.takeConstant(o) {
			continue
		}
		n := &node{op: o, schema: schema, operands: c.number(o.Operands()), results: c.number(o.Results())}
		n.reads = slices.Clip(n.operands)
		c.hasEffects = c.hasEffects || schema.Traits.Has(op.SideEffect|op.Random) && !schema.Traits.Has(op.Fetch)
		for _, region := range o.Regions() {
			inner := c.compileBlock(region.Block(), region.Block().Args())
			inner.findDeaths()
			n.regions = append(n.regions, inner)
			n.reads = append(n.reads, inner.captured()...)
		}
		mark(b.lastUse, n.reads, len(b.nodes))
		mark(b.definedBy, n.results, len(b.nodes))
		b.nodes = append(b.nodes, n)
	}
	mark(b.lastUse, b.yielded, forever)
	c.nodes += len(b.nodes)
	return b
}

func (c *compiler) number(values []*ir.Value) []register {
	registers := make([]register, len(values))
	for i, v := range values {
		if _, numbered := c.numbers[v]; !numbered {
			c.numbers[v] = register(len(c.kinds))
			c.kinds = append(c.kinds, v.Type.Kind)
		}
		registers[i] = c.numbers[v]
	}
	return registers
}

func mark(positions map[register]int, registers []register, position int) {
	for _, r := range registers {
		positions[r] = position
	}
}
