package document

import (
	"image"

	"github.com/pir/pir/core/vision"
)

// ParsedPage is a page with its structure.
type ParsedPage struct {
	*Page
	// Blocks are in reading order. Each word of the page is in exactly one.
	Blocks []Block
	// Regions are the layout model's own answer, with boxes on the page.
	Regions []vision.Object
	// EndsOpen says that the last paragraph may go on over the page.
	EndsOpen bool
}

// Role is what a block is to the document.
type Role string

// The roles.
const (
	RoleHeading    Role = "heading"
	RoleParagraph  Role = "paragraph"
	RoleListItem   Role = "list-item"
	RoleCaption    Role = "caption"
	RoleTable      Role = "table"
	RoleFigure     Role = "figure"
	RoleFormula    Role = "formula"
	RoleHeader     Role = "header"
	RoleFooter     Role = "footer"
	RolePageNumber Role = "page-number"
)

// IsFurniture reports whether the role is one that frames a page, and is no part of the document's text.
func (r Role) IsFurniture() bool { return r == RoleHeader || r == RoleFooter || r == RolePageNumber }

// Block is a paragraph, a table or the like.
type Block struct {
	Role Role `json:"role"`
	// Level is the depth of a heading or a list item, from 1.
	Level int `json:"level,omitzero"`
	// Label is the layout model's own name for the region that it lies in, if there is one.
	Label string `json:"label,omitzero"`
	// Text is its lines, joined. A table's has a tab between cells, and a newline between rows.
	Text string `json:"text"`
	// Continues says that it is the rest of the paragraph that ended the column or page before.
	Continues bool `json:"continues,omitzero"`
	// Box is as in [vision.Line].
	Box [4][2]int `json:"box"`
	// Lines are its text. A table's are in its cells.
	Lines []vision.Line `json:"lines,omitzero"`
	Table *Table        `json:"table,omitzero"`
	// Image shows a figure or a formula, upright. Whoever saves it sets File, to which Markdown then links.
	Image image.Image `json:"-"`
	File  string      `json:"file,omitzero"`
}

// Table is a grid of cells, which are listed row by row and cover it, empty ones included.
type Table struct {
	Rows    int    `json:"rows"`
	Columns int    `json:"columns"`
	Cells   []Cell `json:"cells"`
}

// Cell is one cell of a table. Its row and column count from 0, and its spans are at least 1.
type Cell struct {
	Row        int           `json:"row"`
	Column     int           `json:"column"`
	RowSpan    int           `json:"row_span"`
	ColumnSpan int           `json:"column_span"`
	Text       string        `json:"text"`
	Box        [4][2]int     `json:"box"`
	Lines      []vision.Line `json:"lines,omitzero"`
}
