package vision

import (
	"image"
	"strings"
)

// Result is a model's answer. Places are in pixels of the picture that was given, from its top left corner.
type Result struct {
	Task Task `json:"task"`
	// Lines has one line for ReadText.
	Lines []Line `json:"lines,omitzero"`
}

// Line is a line of text.
type Line struct {
	Text string `json:"text"`
	// Score is the mean confidence in the characters or, for FindText, in the box.
	Score float32 `json:"score"`
	// Box holds the x and y of the corners, clockwise from the top left.
	Box [4][2]int `json:"box"`
}

// String gives the answer as text, with a line for each thing found.
func (r *Result) String() string {
	var rows []string
	for _, line := range r.Lines {
		rows = append(rows, line.Text)
	}
	return strings.Join(rows, "\n")
}

func corners(r image.Rectangle) [4][2]int {
	return [4][2]int{{r.Min.X, r.Min.Y}, {r.Max.X, r.Min.Y}, {r.Max.X, r.Max.Y}, {r.Min.X, r.Max.Y}}
}
