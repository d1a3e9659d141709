package document

import (
	"context"
	"image"
	"slices"
	"strings"

	"github.com/pir/pir/core/document/internal/geom"
	"github.com/pir/pir/core/vision"
)

// roles holds the labels of PP-DocLayout, CDLA and PubLayNet. Any other, such as text, abstract, reference or footnote, is a paragraph.
var roles = map[string]Role{
	"title": RoleHeading, "doc_title": RoleHeading, "paragraph_title": RoleHeading,
	"abstract_title": RoleHeading, "reference_title": RoleHeading, "content_title": RoleHeading,
	"figure_caption": RoleCaption, "table_caption": RoleCaption, "figure_title": RoleCaption,
	"table_title": RoleCaption, "chart_title": RoleCaption, "figure_table_chart_title": RoleCaption,
	"figure": RoleFigure, "image": RoleFigure, "chart": RoleFigure, "flowchart": RoleFigure, "seal": RoleFigure,
	"equation": RoleFormula, "formula": RoleFormula, "display_formula": RoleFormula,
	"header": RoleHeader, "header_image": RoleHeader, "footer": RoleFooter, "footer_image": RoleFooter,
	"number": RolePageNumber, "table": RoleTable, "list": RoleListItem,
}

// LayoutThreshold is the [vision.Options.Threshold] that suits a layout model. It is low, since a doubtful table is worth a look at the page.
const LayoutThreshold = 0.3

// sureScore is the least score of a region that counts for anything else.
const sureScore = 0.5

// A region is a layout model's opinion of a part of the sheet. It counts only where the page bears it out.
type region struct {
	vision.Object
	rect image.Rectangle
	role Role
	// prose says that it is a single column of running text.
	prose bool
}

// findRegions returns the layout model's regions, with the surest first.
func (s *sheet) findRegions(ctx context.Context, layout *vision.Predictor) ([]region, error) {
	if layout == nil {
		return nil, nil
	}
	result, err := layout.Predict(ctx, s.image)
	if err != nil {
		return nil, err
	}
	regions := make([]region, len(result.Objects))
	for i, object := range result.Objects {
		role, known := roles[strings.ReplaceAll(strings.ToLower(object.Label), " ", "_")]
		if !known {
			role = RoleParagraph
		}
		regions[i] = region{Object: object, rect: rectOf(object.Box), role: role}
		onPage := boundsOf(s.toPage(regions[i].rect))
		regions[i].Box = [4]float32{float32(onPage.Min.X), float32(onPage.Min.Y), float32(onPage.Max.X), float32(onPage.Max.Y)}
	}
	return regions, nil
}

// regionAt returns the surest region that covers most of a rectangle, or else an empty one.
func (s *sheet) regionAt(rect image.Rectangle) region {
	for _, r := range s.regions {
		if r.Score >= sureScore && geom.Covered(geom.Core(rect), r.rect) > 0.5 {
			return r
		}
	}
	return region{role: RoleParagraph}
}

// gatherProse finds the regions that are a column of prose, and reads the lines of each together, row by row.
// The lines alone may mislead, as where the gaps of justified text line up.
func (s *sheet) gatherProse(pieces []piece) (gathered []piece) {
	owners, members := make([]image.Rectangle, len(pieces)), map[image.Rectangle][]piece{}
	for i, p := range pieces {
		if r := s.regionAt(p.rect); r.role == RoleParagraph && !r.rect.Empty() && geom.Covered(geom.Core(p.rect), r.rect) > 0.8 {
			owners[i], members[r.rect] = r.rect, append(members[r.rect], p)
		}
	}
	prose := map[image.Rectangle]bool{}
	for i, r := range s.regions {
		prose[r.rect] = slices.ContainsFunc(members[r.rect], func(p piece) bool { return isProse(p.Text) && 5*p.rect.Dx() > 4*r.rect.Dx() })
		s.regions[i].prose = prose[r.rect]
	}
	for i, p := range pieces {
		if own := members[owners[i]]; !prose[owners[i]] {
			gathered = append(gathered, p)
		} else if p.rank == own[len(own)/2].rank { // where most of them were read
			gathered = append(gathered, slices.Concat(byLines(own)...)...)
		}
	}
	for i := range gathered {
		gathered[i].rank = i
	}
	return gathered
}

func rectOf(box [4]float32) image.Rectangle {
	return image.Rect(int(box[0]), int(box[1]), int(box[2]), int(box[3]))
}
