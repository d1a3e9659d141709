package kernel

import "github.com/pir/pir/internal/driver"

// MostLeaderRows is the most rows that a float32 can number.
const MostLeaderRows = 1 << 24

// Leaders is [ArgColumns] for float32 and at least one row. work holds len(dst) values.
func (s Set) Leaders(reduction driver.Reduction, dst []int64, x []float32, rows, stride int, work []float32) {
	args := &leadersArgs{reduction, work[:len(dst)], x[:(rows-1)*stride+len(dst)], rows, stride}
	args.run(s)
	for i, row := range args.dst {
		dst[i] = int64(row)
	}
}

type leadersArgs struct {
	variant      driver.Reduction
	dst, x       []float32
	rows, stride int
}

func (args *leadersArgs) portable() {
	for i := range args.dst {
		best, leader := identityOf[float32](args.variant), 0
		for r := range args.rows {
			if v := args.x[r*args.stride+i]; pick(args.variant == driver.Maximum, v > best, v < best) {
				best, leader = v, r
			}
		}
		args.dst[i] = float32(leader)
	}
}
