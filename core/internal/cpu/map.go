package cpu

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// mapTileBytes is the size of one operand of a tile: several fit in L1, and each is worth a call.
const mapTileBytes = 4096

// A home is where a term's values lie for the current tile.
type home struct {
	// direct says that they lie in a view, rather than in a register: a tile-sized piece of scratch.
	direct bool
	// number is that of the view or of the register.
	number int
}

// A mapper evaluates an expression tile by tile, so that a chain of loops makes one trip through memory.
type mapper[T kernel.Float] struct {
	loops *kernel.Loops[T]
	nest  *nest
	// views holds the output, then the inputs.
	views []driver.View
	calls []call
	// homes has an entry for each term, then one for the output.
	homes     []home
	registers int
	constants []preset[T]
	gathers   []gather
}

// A preset is a register that is filled with a constant.
type preset[T kernel.Float] struct {
	register int
	value    T
}

// A gather is a register that receives each tile of a view that is not contiguous.
type gather struct{ register, view int }

// A footprint tells which tile a gather's register holds. A broadcast view repeats its tiles, and is gathered once.
type footprint struct{ offset, rows, columns int }

func mapTask[T kernel.Float](d *Backend, step *driver.Map) (driver.Task, error) {
	calls, err := selectCalls(step.Expr)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", step.Describe(), err)
	}
	for _, instruction := range step.Expr {
		if instruction.Opcode == driver.Input && (instruction.Index < 0 || instruction.Index >= len(step.Inputs)) {
			return nil, fmt.Errorf("%s: there is no input %d", step.Describe(), instruction.Index)
		}
	}
	m := &mapper[T]{loops: kernel.LoopsOf[T](d.set), calls: calls, views: append([]driver.View{step.Out}, step.Inputs...)}
	m.nest = newNest(step.Shape, m.views...)
	m.nest.cut(mapTileBytes / sizeOf[T]())
	m.assignHomes(step.Expr)
	scratch := m.registerBytes() + len(m.views)*sizeOf[int]() + len(m.gathers)*sizeOf[footprint]()
	t := d.newTask(0, scratch, inParts(m.nest.tiles(), m.nest.tileSize(), m.run))
	t.out, t.overwritable = step.Out.Buffer, readInStep(step)
	return t, nil
}

// readInStep returns the buffers that a map reads only through the view that it writes through.
func readInStep(step *driver.Map) []driver.Buffer {
	buffers, outOfStep := make([]driver.Buffer, len(step.Inputs)), map[driver.Buffer]bool{}
	for i, input := range step.Inputs {
		buffers[i] = input.Buffer
		if !input.Equal(step.Out, step.Shape) {
			outOfStep[input.Buffer] = true
		}
	}
	return slices.DeleteFunc(buffers, func(b driver.Buffer) bool { return outOfStep[b] })
}

// assignHomes gives each term a place. A register is used again after the last call that reads it.
func (m *mapper[T]) assignHomes(expr driver.Expr) {
	output := driver.Term(len(expr))
	m.calls[len(m.calls)-1].result = output
	m.homes = make([]home, len(expr)+1)
	readers := make([]int, len(expr))
	for _, c := range m.calls {
		for _, operand := range c.operands {
			readers[operand]++
			if readers[operand] == 1 && expr[operand].Opcode < driver.Activate {
				m.homes[operand] = m.leafHome(expr[operand])
			}
		}
	}
	var free []int
	for _, c := range m.calls {
		for _, operand := range c.operands {
			readers[operand]--
			if readers[operand] == 0 && expr[operand].Opcode >= driver.Activate {
				free = append(free, m.homes[operand].number)
			}
		}
		switch {
		case c.result == output && m.nest.contiguous(0):
			m.homes[output] = home{direct: true}
		case len(free) > 0:
			m.homes[c.result], free = home{number: free[len(free)-1]}, free[:len(free)-1]
		default:
			m.homes[c.result] = home{number: m.newRegister()}
		}
	}
}

func (m *mapper[T]) leafHome(leaf driver.Instruction) home {
	if leaf.Opcode == driver.Constant {
		m.constants = append(m.constants, preset[T]{m.newRegister(), T(leaf.Value)})
		return home{number: m.registers - 1}
	}
	view := leaf.Index + 1
	if m.nest.contiguous(view) {
		return home{direct: true, number: view}
	}
	if i := slices.IndexFunc(m.gathers, func(g gather) bool { return g.view == view }); i >= 0 {
		return home{number: m.gathers[i].register}
	}
	m.gathers = append(m.gathers, gather{m.newRegister(), view})
	return home{number: m.registers - 1}
}

func (m *mapper[T]) newRegister() int {
	m.registers++
	return m.registers - 1
}

func (m *mapper[T]) registerLength() int { return roundUp(m.nest.tileSize(), cacheLine/sizeOf[T]()) }

func (m *mapper[T]) registerBytes() int { return m.registers * m.registerLength() * sizeOf[T]() }

// A mapTile is one thread's view of the tile in hand.
type mapTile[T kernel.Float] struct {
	*mapper[T]
	frame         *driver.Frame
	scratch       []T
	pitch         int
	offsets       []int
	held          []footprint
	rows, columns int
}

func (m *mapper[T]) run(frame *driver.Frame, scratch []byte, first, end int) {
	// After the registers come the offsets and the footprints.
	books := scratch[m.registerBytes():]
	t := mapTile[T]{
		mapper: m, frame: frame, scratch: elements[T](scratch), pitch: m.registerLength(),
		offsets: elements[int](books)[:len(m.views)],
		held:    elements[footprint](books[len(m.views)*sizeOf[int]():])[:len(m.gathers)],
	}
	clear(t.held)
	for _, constant := range m.constants {
		m.loops.Fill(t.register(constant.register), constant.value)
	}
	for tile := first; tile < end; tile++ {
		t.rows, t.columns = m.nest.locate(tile, t.offsets)
		t.gather()
		t.evaluate()
		if out := m.homes[len(m.homes)-1]; !out.direct {
			m.loops.Move(t.inView(0), t.inRegister(out.number), t.rows, t.columns)
		}
	}
}

func (t *mapTile[T]) gather() {
	for i, g := range t.gathers {
		wanted := footprint{t.offsets[g.view], t.rows, t.columns}
		if t.held[i] != wanted {
			t.loops.Move(t.inRegister(g.register), t.inView(g.view), t.rows, t.columns)
			t.held[i] = wanted
		}
	}
}

func (t *mapTile[T]) evaluate() {
	for i := range t.calls {
		c := &t.calls[i]
		dst, x := t.values(c.result), t.values(c.operands[0])
		switch c.kind {
		case callOperate:
			// An opcode of fewer than three operands ignores the repeats.
			last := len(c.operands) - 1
			t.loops.Operate(c.opcode, dst, x, t.values(c.operands[min(1, last)]), t.values(c.operands[last]))
		case callActivate:
			t.loops.Activate(c.function, dst, x)
		case callAffine:
			t.loops.Affine(dst, x, T(c.a), T(c.b))
		case callMulAdd:
			t.loops.MulAdd(dst, x, t.values(c.operands[1]), t.values(c.operands[2]))
		}
	}
}

func (t *mapTile[T]) values(term driver.Term) []T {
	h, size := t.homes[term], t.rows*t.columns
	if !h.direct {
		return t.register(h.number)[:size]
	}
	view := &t.views[h.number]
	return buffer[T](t.frame, view.Buffer)[view.Offset+t.offsets[h.number]:][:size]
}

func (t *mapTile[T]) register(number int) []T { return t.scratch[number*t.pitch:][:t.pitch] }

func (t *mapTile[T]) inRegister(number int) kernel.Plane[T] {
	return kernel.Plane[T]{Data: t.register(number), Row: t.columns, Column: 1}
}

func (t *mapTile[T]) inView(number int) kernel.Plane[T] {
	return plane[T](t.frame, t.nest, t.views[number], number, t.offsets[number])
}
