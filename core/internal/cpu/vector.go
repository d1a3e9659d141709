package cpu

import "github.com/pir/pir/internal/driver"

// vectorWork is how many weights of a GEMM of one row repay another thread. Each must come from memory for one
// multiply-add, so that is fewer than leastWork.
const vectorWork = 1 << 14

// cutVector divides a GEMM of one row into groups of panels that the row kernel takes whole.
func (d *Backend) cutVector(count int, right matrixShape) blocks {
	unit := right.set.RowPanels()
	units, work := ceilDiv(right.panels(), unit), 1+unit*right.set.PanelWidth()*right.rows
	wanted := ceilDiv(d.partsWanted(), count)
	group := min(max(units/wanted, ceilDiv(vectorWork, work)), ceilDiv(mostWork, work))
	return blocks{matrixShape: right, bandRows: 1, groupPanels: min(right.panels(), group*unit)}
}

// multipliesInPlace reports whether packing B would be wasted: it changes from run to run, and only one row reads it.
func (b *builder) multipliesInPlace(s *driver.GEMM) bool {
	rank := len(s.Batch)
	return s.M == 1 && s.K > 0 && s.Epilogue == driver.Epilogue{} && !b.constant(s.B.Buffer) && s.A.Strides[rank+1] == 1 &&
		(s.B.Strides[rank] == 1 || s.B.Strides[rank+1] == 1)
}

func (b *builder) vectorInPlace(s *driver.GEMM) {
	const widest = 256
	width := min(s.N, max(widest, roundUp(vectorWork/s.K, widest)))
	groups, set := ceilDiv(s.N, width), b.set
	b.addStage(0, inParts(s.Batch.Len()*groups, width*s.K, func(frame *driver.Frame, _ []byte, first, end int) {
		for part := first; part < end; part++ {
			matrix, column := part/groups, part%groups*width
			right := matrixIn(buffer[float32](frame, s.B.Buffer), s.B, s.Batch, matrix)
			right.Offset += column * right.Column
			x := buffer[float32](frame, s.A.Buffer)[batchOffset(s.A, s.Batch, matrix):]
			out := buffer[float32](frame, s.Out.Buffer)[batchOffset(s.Out, s.Batch, matrix)+column:]
			set.MultiplyInPlace(out[:min(width, s.N-column)], x[:s.K], right, nil)
		}
	}))
}
