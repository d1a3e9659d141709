package document_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/document"
)

func withBody() *typeset {
	return newTypeset().lines(50, 300, "Farmers along the delta measured every", "lake before anyone had noticed them.")
}

// leftOut returns the texts that Markdown leaves out of a file's pages.
func leftOut(t *testing.T, parser document.Parser, pages ...*typeset) (texts []string) {
	var sources []document.Source
	for i, page := range pages {
		sources = append(sources, page.source(i+1))
	}
	for page, err := range parser.ParseAll(t.Context(), slices.Values(sources)) {
		require.NoError(t, err)
		for _, block := range page.Blocks {
			if block.Role.IsFurniture() {
				texts = append(texts, block.Text)
			}
		}
	}
	return texts
}

// footed returns a page for each footer.
func footed(footers ...string) (pages []*typeset) {
	for _, footer := range footers {
		pages = append(pages, withBody().lines(300, 750, footer))
	}
	return pages
}

// eager calls all that lies in the margins a header.
func eager(t *testing.T) document.Parser {
	return layoutOf(t, []float32{4, 0.9, 0, 0, 600, 100}, []float32{4, 0.9, 0, 700, 600, 800})
}

func TestContentInAMarginIsKept(t *testing.T) {
	table := func(last string) *typeset {
		return withBody().cells(50, 620, "City|State|Units", "Oslo|Open|71", "Lima|Shut|3").lines(258, 725, last)
	}
	for name, pages := range map[string][]*typeset{
		"totals":                      footed("128", "455", "128"),
		"negative numbers":            footed("-1", "-2"),
		"scores":                      footed("7/9", "3 of 5"),
		"a cross and a citation":      footed("x", "[2]"),
		"labelled totals":             footed("Total due 128", "Total due 455", "Total due 455"),
		"totals that keep step":       footed("Items: 1", "Items: 2"),
		"the same amount":             footed("Total 12.50", "Total 12.50", "Due $40 today", "Due $40 today"),
		"footnotes":                   footed("1 See the survey.", "2 See the survey.", "* Estimated", "* Estimated"),
		"a value under its label":     {withBody().lines(300, 690, "Parcels in all:").lines(300, 730, "1")},
		"a table's last cell":         {table("1"), table("17"), table("18")},
		"the only heading":            {withBody().lines(50, 40, "MEMORANDUM")},
		"the only heading, of 1 page": {withBody().sized(50, 40, 13, "Notice").lines(50, 750, "Signed by the board")},
		"an invoice's number":         {withBody(), withBody().lines(50, 40, "Invoice 1162"), withBody().lines(50, 40, "Invoice 1163")},
		"the end of a sentence":       {withBody(), withBody().lines(50, 40, "in the summer.")},
	} {
		assert.Empty(t, leftOut(t, document.Parser{}, pages...), name)
		assert.Empty(t, leftOut(t, eager(t), pages...), "%s, with a layout model", name)
	}
	assert.Equal(t, []string{"Page 1 of 1"}, leftOut(t, eager(t), withBody().lines(50, 40, "MEMORANDUM").lines(300, 750, "Page 1 of 1")))
}

func TestPageNumbersAreLeftOut(t *testing.T) {
	for _, footers := range [][]string{{"1", "2", "3"}, {"i", "ii"}, {"1/2", "2/2"}, {"١", "٢"}, {"- 7 -"}, {"Page 7 of 9"}, {"第 7 页"}} {
		assert.Equal(t, footers, leftOut(t, document.Parser{}, footed(footers...)...))
	}
	assert.Equal(t, []string{"348", "349"}, leftOut(t, document.Parser{}, footed("347", "348", "349")...), "the first could be anything")
}

func TestRunningFootersAreLeftOutOnceTheyRepeat(t *testing.T) {
	for _, footers := range [][]string{
		{"Journal of Lakes 41", "Journal of Lakes 42"}, {"41 Journal of Lakes", "42 Journal of Lakes"}, {"Annual Report 2024", "Annual Report 2024"},
	} {
		assert.Equal(t, footers[1:], leftOut(t, document.Parser{}, footed(footers...)...))
	}
}
