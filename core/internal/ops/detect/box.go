package detect

import "math"

// box is a rectangle, given by its least and greatest corners.
//
// Paddle has two conventions. In one the corners are points; in the other they are the first and the last pixel,
// which makes each side longer by one. The parameter named pixel is that length: 0 or 1.
type box[T float] struct{ x1, y1, x2, y2 T }

func pixelIf[T float](inPixels bool) T {
	if inPixels {
		return 1
	}
	return 0
}

// boxAt returns a row of a table of boxes.
func boxAt[T float](rows []T, row int) box[T] {
	corners := rows[4*row:][:4]
	return box[T]{corners[0], corners[1], corners[2], corners[3]}
}

// boxAround returns the box with the given centre and sides.
func boxAround[T float](x, y, width, height, pixel T) box[T] {
	return box[T]{x - width/2, y - height/2, x + width/2 - pixel, y + height/2 - pixel}
}

func (b box[T]) store(rows []T, row int) {
	corners := rows[4*row:][:4]
	corners[0], corners[1], corners[2], corners[3] = b.x1, b.y1, b.x2, b.y2
}

func (b box[T]) sides(pixel T) (width, height T) { return b.x2 - b.x1 + pixel, b.y2 - b.y1 + pixel }

func (b box[T]) centre(pixel T) (x, y T) {
	width, height := b.sides(pixel)
	return b.x1 + width/2, b.y1 + height/2
}

// signedArea is the product of the sides, whatever their signs.
func (b box[T]) signedArea(pixel T) T {
	width, height := b.sides(pixel)
	return T(width * height) // the conversion keeps the product from being fused into a sum
}

func (b box[T]) inverted() bool { return b.x2 < b.x1 || b.y2 < b.y1 }

// area is 0 for a box whose corners are the wrong way round.
func (b box[T]) area(pixel T) T {
	if b.inverted() {
		return 0
	}
	return b.signedArea(pixel)
}

func (b box[T]) intersection(other box[T]) box[T] {
	return box[T]{max(b.x1, other.x1), max(b.y1, other.y1), min(b.x2, other.x2), min(b.y2, other.y2)}
}

// overlap is the intersection over the union. Boxes whose corners lie apart have none, even by less than a pixel.
func (b box[T]) overlap(other box[T], pixel T) T {
	if other.x1 > b.x2 || other.x2 < b.x1 || other.y1 > b.y2 || other.y2 < b.y1 {
		return 0
	}
	shared := b.intersection(other).signedArea(pixel)
	return shared / (b.area(pixel) + other.area(pixel) - shared)
}

// firstMet returns the first of some boxes, from a position on, that does not lie apart from b, or else their number.
// One branch on all four tests is mispredicted less than four would be.
func (b box[T]) firstMet(others []box[T], from int) int {
	for i := from; i < len(others); i++ {
		other := &others[i]
		if bit(other.x1 > b.x2)|bit(other.x2 < b.x1)|bit(other.y1 > b.y2)|bit(other.y2 < b.y1) == 0 {
			return i
		}
	}
	return len(others)
}

func bit(holds bool) uint8 {
	if holds {
		return 1
	}
	return 0
}

// sharedAndUnion returns the two areas as nms and iou_similarity take them: with no regard for inverted boxes.
func (b box[T]) sharedAndUnion(other box[T], pixel T) (shared, union T) {
	width, height := b.intersection(other).sides(pixel)
	shared = T(max(width, 0) * max(height, 0))
	return shared, b.signedArea(pixel) + other.signedArea(pixel) - shared
}

// clip moves the corners into the rectangle from the origin to the given corner.
func (b box[T]) clip(right, bottom T) box[T] {
	return box[T]{max(min(b.x1, right), 0), max(min(b.y1, bottom), 0), max(min(b.x2, right), 0), max(min(b.y2, bottom), 0)}
}

// trim is like clip, but leaves a box that lies outside the rectangle inverted.
func (b box[T]) trim(right, bottom T) box[T] { return b.intersection(box[T]{0, 0, right, bottom}) }

// decode moves the centre by the first two deltas, in units of the sides, and scales the sides by e to the others.
func (b box[T]) decode(deltas [4]T, pixel T) box[T] {
	x, y := b.centre(pixel)
	width, height := b.sides(pixel)
	return boxAround(x+deltas[0]*width, y+deltas[1]*height, exp(deltas[2])*width, exp(deltas[3])*height, pixel)
}

// encode returns the deltas that take b to target. In pixels Paddle puts the target's centre half a pixel
// before where decode takes it to be.
func (b box[T]) encode(target box[T], pixel T) [4]T {
	x, y := b.centre(pixel)
	width, height := b.sides(pixel)
	targetX, targetY := target.centre(0)
	targetWidth, targetHeight := target.sides(pixel)
	return [4]T{
		(targetX - x) / width, (targetY - y) / height,
		T(math.Log(math.Abs(float64(targetWidth / width)))), T(math.Log(math.Abs(float64(targetHeight / height)))),
	}
}

func exp[T float](x T) T { return T(math.Exp(float64(x))) }

func round[T float](x T) T { return T(math.Round(float64(x))) }
