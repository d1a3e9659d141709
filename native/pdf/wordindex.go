package pdf

import (
	"image"
	"slices"

	"github.com/pir/pir/core/vision"
)

// wordIndex finds the words at a place. Each is listed in every band of rows that it reaches.
type wordIndex map[int][]vision.Word

const bandRows = 32

func newWordIndex(words []vision.Word) wordIndex {
	index := wordIndex{}
	for _, word := range words {
		bounds := boundsOf(word.Box)
		for band := bounds.Min.Y / bandRows; band <= bounds.Max.Y/bandRows; band++ {
			index[band] = append(index[band], word)
		}
	}
	return index
}

// covers reports whether the middle of a word lies on one of the index's, which with sameText must also read the same.
func (index wordIndex) covers(word vision.Word, sameText bool) bool {
	bounds := boundsOf(word.Box)
	middle := bounds.Min.Add(bounds.Max).Div(2)
	return slices.ContainsFunc(index[middle.Y/bandRows], func(held vision.Word) bool {
		if sameText {
			return held.Text == word.Text && boundsOf(held.Box).Overlaps(bounds)
		}
		return held.Box == word.Box || middle.In(boundsOf(held.Box))
	})
}

func boundsOf(box [4][2]int) (r image.Rectangle) {
	for _, corner := range box {
		r = r.Union(image.Rect(corner[0], corner[1], corner[0]+1, corner[1]+1))
	}
	return r
}
