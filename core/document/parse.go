package document

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"iter"
	"slices"

	"github.com/pir/pir/core/vision"
)

// Parser finds the structure of pages. It is safe for concurrent use if its models are.
// They advise, and the page decides: without them it still finds paragraphs, headings and most tables, but no figures.
type Parser struct {
	Reader Reader
	// Layout, if it is set, is a [vision.Detect] model with the labels of PP-DocLayout, CDLA or PubLayNet. See [LayoutThreshold].
	Layout *vision.Predictor
	// Table, if it is set, is a [vision.Table] model.
	Table *vision.Predictor
}

// Check reports a model that is not of the kind that its place needs.
func (p Parser) Check() error {
	for task, model := range map[vision.Task]*vision.Predictor{vision.Detect: p.Layout, vision.Table: p.Table} {
		if model != nil && model.Task() != task {
			return fmt.Errorf("a model's task is %s, want %s", model.Task(), task)
		}
	}
	return nil
}

// Parse reads one page and finds its structure. With an error it returns a page that has its Source and no blocks.
func (p Parser) Parse(ctx context.Context, source Source) (*ParsedPage, error) {
	page, err := p.Reader.Read(ctx, source)
	if err != nil {
		return &ParsedPage{Page: page}, err
	}
	return p.Analyze(ctx, page)
}

// ParseAll is to [Parser.Parse] what [Reader.ReadAll] is to Read. It also compares each page with those before it in
// its file, which shows running headers and paragraphs that go on.
func (p Parser) ParseAll(ctx context.Context, sources iter.Seq[Source]) iter.Seq2[*ParsedPage, error] {
	return func(yield func(*ParsedPage, error) bool) {
		var file string
		var before History
		for page, err := range p.Reader.ReadAll(ctx, sources) {
			parsed := &ParsedPage{Page: page}
			if page.Source.File != file || page.Source.Number <= before.Number {
				file, before = page.Source.File, History{}
			}
			if err == nil {
				parsed, err = p.AnalyzeAfter(ctx, page, &before)
			}
			if !yield(parsed, err) {
				return
			}
		}
	}
}

// Analyze finds the structure of a page that has been read. Its Source must have the image.
func (p Parser) Analyze(ctx context.Context, page *Page) (*ParsedPage, error) {
	return p.AnalyzeAfter(ctx, page, &History{})
}

// History is what is kept of a file's earlier pages. It is plain data, so each page may be analysed in another process.
type History struct {
	// Number is that of the last page.
	Number int
	// Margins holds what stood apart at the top and the bottom of each, with any page number as its distance from the page's place.
	Margins map[string]bool
	// Open says that the last page ended within a sentence.
	Open bool
}

// A draft is a block while its page is being analysed.
type draft struct {
	Block
	rect image.Rectangle
	// rank is that of its first line, or unranked.
	rank int
	rows []row
}

const unranked = -1

// AnalyzeAfter is [Parser.Analyze] for the next page of a file. It adds the page to the history, which starts as the zero value.
func (p Parser) AnalyzeAfter(ctx context.Context, page *Page, before *History) (*ParsedPage, error) {
	parsed := &ParsedPage{Page: page}
	if err := p.Check(); err != nil {
		return parsed, err
	}
	s, pieces := newSheet(page, p.Reader.pixelAspect(page.Source))
	var err error
	if s.regions, err = s.findRegions(ctx, p.Layout); err != nil {
		return parsed, fmt.Errorf("layout: %w", err)
	}
	tables, pieces, err := s.takeTables(ctx, p.Table, s.gatherProse(pieces))
	if err != nil {
		return parsed, err
	}
	figures, pieces := s.takeFigures(pieces, tables)
	floats := slices.Concat(tables, figures)
	drafts := s.inReadingOrder(slices.Concat(s.textBlocks(pieces, floats), floats))
	s.markFurniture(drafts, max(page.Source.Number, 1), before)
	markContinuations(drafts, before.Open && page.Source.Number == before.Number+1, &before.Open)
	before.Number, parsed.EndsOpen = page.Source.Number, before.Open
	parsed.Blocks = make([]Block, len(drafts))
	for i, d := range drafts {
		d.Box, d.Label = s.toPage(d.rect), cmp.Or(d.Label, s.regionAt(d.rect).Label)
		parsed.Blocks[i] = d.Block
	}
	for _, r := range s.regions {
		parsed.Regions = append(parsed.Regions, r.Object)
	}
	return parsed, nil
}
