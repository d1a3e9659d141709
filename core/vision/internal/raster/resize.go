package raster

import "math"

// Resize returns the image at another size, like cv2.resize with dsize.
func (m *Image) Resize(width, height int, f Filter) *Image {
	return m.resample(width, height, float64(width)/float64(m.Width), float64(height)/float64(m.Height), f)
}

// Scale is like cv2.resize with fx and fy: the size is rounded, but the distance between samples is not.
func (m *Image) Scale(fx, fy float64, f Filter) *Image {
	scaled := func(size int, factor float64) int { return max(int(math.RoundToEven(float64(size)*factor)), 1) }
	return m.resample(scaled(m.Width, fx), scaled(m.Height, fy), fx, fy, f)
}

func (m *Image) resample(width, height int, fx, fy float64, f Filter) *Image {
	if width == m.Width && height == m.Height {
		return m
	}
	if f == Area && (fx > 1 || fy > 1) {
		f = growingArea
	}
	out := New(width, height)
	across, down := f.taps(width, m.Width, 1/fx), f.taps(height, m.Height, 1/fy)

	// Source rows are resized across once, and kept while results still need them.
	type resizedRow struct {
		index  int32
		values []int32
	}
	kept, rows := make([]resizedRow, len(down[0])), make([][]int32, len(down[0]))
	for i := range kept {
		kept[i] = resizedRow{-1, make([]int32, width*Channels)}
	}
	for y, taps := range down {
		for k, t := range taps {
			row := &kept[int(t.index)%len(kept)]
			if row.index != t.index {
				row.index = t.index
				resizeRow(row.values, m.Row(int(t.index)), across)
				if f == PillowLinear || f == PillowCubic {
					roundToLevels(row.values)
				}
			}
			rows[k] = row.values
		}
		if f == Linear || f == growingArea {
			blendTwo(out.Row(y), rows, taps)
		} else {
			blend(out.Row(y), rows, taps)
		}
	}
	return out
}

func resizeRow(out []int32, row []uint8, across [][]tap) {
	for x, taps := range across {
		var r, g, b int32
		for _, t := range taps {
			p := (*[Channels]uint8)(row[t.index*Channels:])
			r, g, b = r+t.weight*int32(p[0]), g+t.weight*int32(p[1]), b+t.weight*int32(p[2])
		}
		p := (*[Channels]int32)(out[x*Channels:])
		p[0], p[1], p[2] = r, g, b
	}
}

// roundToLevels is for Pillow, which holds the image in bytes between its two passes.
func roundToLevels(values []int32) {
	for i, v := range values {
		values[i] = int32(saturate((v+1<<(weightBits-1))>>weightBits)) << weightBits
	}
}

// blendTwo drops low bits in the same places as OpenCV, whose results it thus gives exactly.
func blendTwo(out []uint8, rows [][]int32, taps []tap) {
	upper, lower, a, b := rows[0][:len(out)], rows[1][:len(out)], taps[0].weight, taps[1].weight
	for i := range out {
		out[i] = uint8((a*(upper[i]>>4)>>16 + b*(lower[i]>>4)>>16 + 2) >> 2)
	}
}

func blend(out []uint8, rows [][]int32, taps []tap) {
	for i := range out {
		sum := int64(1) << (2*weightBits - 1)
		for k, t := range taps {
			sum += int64(t.weight) * int64(rows[k][i])
		}
		out[i] = saturate(int32(sum >> (2 * weightBits)))
	}
}
