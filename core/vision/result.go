package vision

import (
	"fmt"
	"image"
	"strings"

	"github.com/pir/pir/core"
)

// Result is a model's answer. Places are in pixels of the image that was given, from its top left corner.
type Result struct {
	// Task says which of the other fields are set.
	Task Task `json:"task"`
	// Classes has the likeliest classes for Classify and, for Segment, each class's share of the pixels.
	Classes []Class `json:"classes,omitzero"`
	// Objects is for Detect, with the best score first.
	Objects []Object `json:"objects,omitzero"`
	// Lines has one line for ReadText and, for FindText, lines without text in reading order.
	Lines []Line `json:"lines,omitzero"`
	// Mask is for Segment. A pixel's level is its class.
	Mask *image.Gray `json:"-"`
	// Table is for Table.
	Table *TableStructure `json:"table,omitzero"`
	// Image is for Unwarp.
	Image image.Image `json:"-"`
	// Outputs is for Raw.
	Outputs *Outputs `json:"-"`
}

// Class is one of a model's classes, with its score.
type Class struct {
	// ID is its number among the model's classes.
	ID int `json:"id"`
	// Label is its name or, if it has none, its number.
	Label string  `json:"label"`
	Score float32 `json:"score"`
}

// Object is a thing that a detector found.
type Object struct {
	Class
	// Box holds its left, top, right and bottom.
	Box [4]float32 `json:"box"`
	// Order is its place in reading order, from 1, if the model is a layout model that gives one.
	Order int `json:"order,omitzero"`
}

// checkFinite refuses the answer of a model that has gone wrong, which could be neither drawn nor written as JSON.
func (r *Result) checkFinite() error {
	var numbers []float32
	for _, c := range r.Classes {
		numbers = append(numbers, c.Score)
	}
	for _, o := range r.Objects {
		numbers = append(append(numbers, o.Score), o.Box[:]...)
	}
	for _, line := range r.Lines {
		numbers = append(numbers, line.Score)
	}
	if r.Table != nil {
		numbers = append(numbers, r.Table.Score)
		for _, cell := range r.Table.Cells {
			numbers = append(numbers, cell.Box[:]...)
		}
	}
	for _, v := range numbers {
		if !finite(float64(v)) {
			return fmt.Errorf("%w: the model gives %v for a score or a box", core.ErrNotFinite, v)
		}
	}
	return nil
}

// String gives the answer as text, with a row for each thing found and tabs between its fields.
func (r *Result) String() string {
	var rows []string
	for _, c := range r.Classes {
		rows = append(rows, fmt.Sprintf("%.3f\t%s", c.Score, c.Label))
	}
	for _, o := range r.Objects {
		rows = append(rows, fmt.Sprintf("%.3f\t%s\t%s", o.Score, formatBox(o.Box), o.Label))
	}
	for _, line := range r.Lines {
		if r.Task != FindText {
			rows = append(rows, line.Text)
			continue
		}
		var places []string
		for _, p := range line.Box {
			places = append(places, fmt.Sprintf("%d,%d", p[0], p[1]))
		}
		rows = append(rows, fmt.Sprintf("%.3f\t%s", line.Score, strings.Join(places, " ")))
	}
	if r.Table != nil {
		for _, c := range r.Table.Cells {
			rows = append(rows, fmt.Sprintf("%d,%d\t%dx%d\t%s", c.Row, c.Column, c.RowSpan, c.ColumnSpan, formatBox(c.Box)))
		}
	}
	return strings.Join(rows, "\n")
}

func formatBox(box [4]float32) string {
	return fmt.Sprintf("%.0f,%.0f %.0f,%.0f", box[0], box[1], box[2], box[3])
}

func corners(r image.Rectangle) [4][2]int {
	return [4][2]int{{r.Min.X, r.Min.Y}, {r.Max.X, r.Min.Y}, {r.Max.X, r.Max.Y}, {r.Min.X, r.Max.Y}}
}
