package kernel

import "math"

// layerBlocks is the most blocks along the depth that are multiplied at once, so that their rows stay in the L2 cache.
const layerBlocks = 24

// SplitShape is that of the right side of a product whose floats are split. Its depth is so many Runs, one for each tap,
// and each is padded to whole blocks. The blocks lie in layers; within a layer, vector after vector of columns.
type SplitShape struct{ Runs, Depth, Columns int }

func (s SplitShape) runBlocks() int { return ceilDiv(s.Depth, blockDepth) }

func (s SplitShape) blocks() int { return s.Runs * s.runBlocks() }

// thickness returns the blocks in each layer but the last, which has nearly as many.
func (s SplitShape) thickness() int { return ceilDiv(s.blocks(), ceilDiv(s.blocks(), layerBlocks)) }

// Vectors returns the number of vectors of columns.
func (s SplitShape) Vectors() int { return ceilDiv(s.Columns, matrixSide) }

// Size returns the words that it takes.
func (s SplitShape) Size() int { return s.blocks() * s.Vectors() * blockWords }

// offset returns where a block of a vector of columns lies.
func (s SplitShape) offset(block, vector int) int {
	first := block - block%s.thickness()
	return (first*s.Vectors() + vector*min(s.thickness(), s.blocks()-first) + block - first) * blockWords
}

// eachBlock visits the blocks of a vector of columns, with the rows that each has in the panels that AMX packs.
func (s SplitShape) eachBlock(split, panels []float32, vector int, visit func(block, rows []float32, count, stride int)) {
	column := min(vector*matrixSide/AMX.PanelWidth(), AMX.Panels(s.Columns)-1) * AMX.PanelWidth()
	panel, width := panels[column*s.Runs*s.Depth+vector*matrixSide-column:], AMX.Padded(AMX.Panel(s.Columns-column))
	for block := range s.blocks() {
		k := block % s.runBlocks() * blockDepth
		visit(split[s.offset(block, vector):][:blockWords], panel[(block/s.runBlocks()*s.Depth+k)*width:], min(blockDepth, s.Depth-k), width)
	}
}

// Split fills in one vector of columns of a split matrix, from its panels.
func (s Set) Split(shape SplitShape, split, panels []float32, vector int) {
	var offsets [matrixSide]int
	var padded [blockDepth * matrixSide]float32
	shape.eachBlock(split, panels, vector, func(block, rows []float32, count, stride int) {
		if count < blockDepth {
			for k := range count {
				copy(padded[k*matrixSide:], rows[k*stride:][:matrixSide])
			}
			rows, stride = padded[:], matrixSide
		}
		for i := range offsets {
			offsets[i] = i * stride
		}
		x := rows[:(blockDepth-1)*stride+matrixSide]
		args := &splitArgs{out: block, x: x, rowOffsets: &offsets, second: matrixSide * stride, blocks: 1, ahead: blockDepth * stride}
		args.run(s)
	})
}

// Join is the reverse of [Set.Split]. It is exact for floats of at least [LeastSplit] in size.
func (s SplitShape) Join(split, panels []float32, vector int) {
	s.eachBlock(split, panels, vector, func(block, rows []float32, count, stride int) {
		for k := range count {
			for c := range matrixSide {
				part := func(p int) float32 { return halfOf(block[p*matrixWords+k%matrixSide*matrixSide+c], k/matrixSide) }
				sum := part(highPart) + part(middlePart) + part(lowPart)
				rows[k*stride+c] = float32(math.Copysign(float64(sum), float64(part(highPart))))
			}
		}
	})
}
