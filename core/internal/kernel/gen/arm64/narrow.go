package arm64

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// widenings has, for each format, the instructions that turn the low part of a register into four floats.
var widenings = map[simd.Format][]encoding{
	simd.Int8:     {{"sxtl 8h", 0x0f08a400}, {"sxtl 4s", 0x0f10a400}, encodings[simd.OpToFloat]},
	simd.Float16:  {{"fcvtl 4s", 0x0e217800}},
	simd.BFloat16: {{"shll 4s", 0x2e613800}},
}

func (e *emitter) loadWidened(in simd.Instruction) {
	format, out := simd.Format(in.Imm), number(in.Out)
	e.line("%s %s, F%d", map[int]string{1: "FMOVS", 2: "FMOVD"}[format.Size()], e.scalarAddress(in.Address), out)
	for _, step := range widenings[format] {
		e.line("WORD $0x%08x // %s v%d", step.bits|uint32(out<<5|out), step.name, out)
	}
}

// storeLevels writes bytes, which is all that the dots here take.
func (e *emitter) storeLevels(in simd.Instruction) {
	packed, other := in.Temporaries[0], in.Temporaries[1]
	if len(in.In) == 1 {
		e.binary("VUZP1", "H8", packed, in.In[0], in.In[0])
		e.binary("VUZP1", "B16", packed, packed, packed)
		e.line("FMOVS F%d, %s", number(packed), e.scalarAddress(in.Address))
		return
	}
	e.binary("VUZP1", "H8", packed, in.In[0], in.In[1])
	e.binary("VUZP1", "H8", other, in.In[2], in.In[3])
	e.binary("VUZP1", "B16", packed, packed, other)
	e.line("FMOVQ F%d, %s", number(packed), e.address(in.Address))
}

func (e *emitter) addDotBytes(in simd.Instruction) {
	const byVector, byLane = 0x4e809400, 0x4f80e000
	bits, lane := uint32(byVector), "16b"
	if in.FirstLane {
		bits, lane = byLane, "4b[0]"
	}
	sum, x, y := number(in.Out), number(in.In[0]), number(in.In[1])
	e.line("WORD $0x%08x // sdot v%d.4s, v%d.16b, v%d.%s", bits|uint32(y<<16|x<<5|sum), sum, x, y, lane)
}
