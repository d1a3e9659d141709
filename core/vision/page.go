package vision

import "math"

// Page is the text of an image. Its boxes are in pixels of the image as it was given, however that is turned.
type Page struct {
	Width  int `json:"width"`
	Height int `json:"height"`
	// Turn is how far the text is turned clockwise from upright: 0, 90, 180 or 270 degrees.
	Turn int `json:"turn"`
	// Skew is how many degrees more it is turned clockwise, from -45 to 45.
	Skew float64 `json:"skew"`
	// Lines are in reading order.
	Lines []Line `json:"lines"`
}

// Line is a line of text, or as much of one as stands apart, such as a table's cell.
type Line struct {
	// Text is in logical order, in right-to-left scripts too.
	Text string `json:"text"`
	// Score is the mean confidence in the characters or, for FindText, in the box.
	Score float32 `json:"score"`
	// Box holds the x and y of the corners, clockwise from the one that is at the top left when the characters stand upright.
	Box [4][2]int `json:"box"`
	// Words are set by [OCR], in the order of Text.
	Words []Word `json:"words,omitzero"`
	// Vertical says that upright characters run downwards, as Chinese and Japanese may.
	Vertical bool `json:"vertical,omitzero"`
}

// Word is the text between spaces or, in Chinese and Japanese, one character. Its score and box are as a [Line]'s.
type Word struct {
	Text  string    `json:"text"`
	Score float32   `json:"score"`
	Box   [4][2]int `json:"box"`
	// FontSize, in points, and Bold are known only for a PDF's own text.
	FontSize float32 `json:"font_size,omitzero"`
	Bold     bool    `json:"bold,omitzero"`
}

// UprightSize returns the size of the smallest image that holds the whole page once its turn and skew are undone.
func (p *Page) UprightSize() (width, height float64) {
	sin, cos := p.sincos()
	w, h := float64(p.Width), float64(p.Height)
	return w*math.Abs(cos) + h*math.Abs(sin), w*math.Abs(sin) + h*math.Abs(cos)
}

// ToUpright maps a point of the page to the image of [Page.UprightSize], where lines are level.
func (p *Page) ToUpright(x, y float64) (float64, float64) {
	sin, cos := p.sincos()
	width, height := p.UprightSize()
	x, y = x-float64(p.Width)/2, y-float64(p.Height)/2
	return x*cos + y*sin + width/2, y*cos - x*sin + height/2
}

// FromUpright is the inverse of [Page.ToUpright].
func (p *Page) FromUpright(x, y float64) (float64, float64) {
	sin, cos := p.sincos()
	width, height := p.UprightSize()
	x, y = x-width/2, y-height/2
	return x*cos - y*sin + float64(p.Width)/2, y*cos + x*sin + float64(p.Height)/2
}

// sincos is exact for a page without skew.
func (p *Page) sincos() (sin, cos float64) {
	sin, cos = math.Sincos(p.Skew * math.Pi / 180)
	for range p.Turn / 90 {
		sin, cos = cos, -sin
	}
	return sin, cos
}

// setAngle keeps the skew to a hundredth of a degree, which is finer than it can be found.
func (p *Page) setAngle(turn int, skew float64) {
	p.Turn, p.Skew = turn, float64(int(math.Round(skew*100)))/100
}
