package raster

import "slices"

// backdrops are the greys that an image may be laid over, the best first. The last two show black and white alike.
var backdrops = [...]int{0xff, 0, 0x98, 0x68}

// losses counts the shapes that would vanish against their hidden colours, and against each backdrop.
type losses struct {
	shapes, asStored int
	over             [len(backdrops)]int
}

func (l *losses) add(ink, hidden int) {
	const leastContrast = 0x60
	vanishes := func(ground int) bool { return max(ink-ground, ground-ink) < leastContrast }
	if l.shapes++; vanishes(hidden) {
		l.asStored++
	}
	for i, backdrop := range backdrops {
		if vanishes(backdrop) {
			l.over[i]++
		}
	}
}

// flatten lays the image over the backdrop against which the fewest of its strokes vanish, or leaves it if its hidden
// colours do as well. Wide areas, such as a banner or a photograph, have a say only if there are no strokes.
func (m *Image) flatten(alpha []uint8) {
	const leastOpacity = 0x40
	clearest, widestStroke := slices.Min(alpha), max(32, m.Width/32)
	var strokes, areas losses
	for row := 0; row < len(alpha); row += m.Width {
		var end int
		for start := row; start < row+m.Width; start = end + 1 {
			ink := start
			for end = start; end < row+m.Width && alpha[end] != clearest; end++ {
				if alpha[end] > alpha[ink] {
					ink = end
				}
			}
			ground := end
			if start > row {
				ground = start - 1
			}
			switch {
			case alpha[ink]-clearest < leastOpacity || end-start == m.Width:
			case end-start <= widestStroke:
				strokes.add(m.luma(ink), m.luma(ground))
			default:
				areas.add(m.luma(ink), m.luma(ground))
			}
		}
	}
	if strokes.shapes == 0 {
		strokes = areas
	}
	if least := slices.Min(strokes.over[:]); least < strokes.asStored {
		m.layOver(backdrops[slices.Index(strokes.over[:], least)], alpha)
	}
}

// luma returns the brightness of the pixel with that index.
func (m *Image) luma(i int) int {
	p := m.Pix[i*Channels:][:Channels]
	return (77*int(p[0]) + 150*int(p[1]) + 29*int(p[2])) >> 8
}

func (m *Image) layOver(backdrop int, alpha []uint8) {
	for i, level := range m.Pix {
		a := int(alpha[i/Channels])
		m.Pix[i] = uint8((int(level)*a + backdrop*(0xff-a) + 0x7f) / 0xff)
	}
}
