package main

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
)

type parseCommand struct {
	pageFlags
	Format *string `enum:"markdown,json" placeholder:"markdown|json" help:"What to write: Markdown, or a JSON list of pages with their blocks (default: json if --output ends so, or markdown)."`
	Output string  `short:"o" placeholder:"PATH" writes:"file" help:"The file to write (default: standard output). Figures and formulas go to a folder beside it."`
	jsonFlag
	parseFlags
}

// parseFlags belongs to the commands that find the structure of pages.
type parseFlags struct {
	ocrFlags
	Layout string `group:"Models:" placeholder:"MODEL" reads:"model" default:"hf:PaddlePaddle/PP-DocLayout-M" help:"The layout model, or '' for none (default: ${default})."`
	Table  string `group:"Models:" placeholder:"MODEL" reads:"model" default:"hf:PaddlePaddle/SLANet_plus" help:"The table structure model, or '' for none (default: ${default})."`
}

// parser fetches and opens the models, as [ocrFlags.reader] does.
func (f *parseFlags) parser(c *console, command any) (parser document.Parser, err error) {
	if parser.Layout, parser.Table, err = f.structure(c); err != nil {
		return parser, err
	}
	parser.Reader, err = f.reader(c, command)
	return parser, err
}

func (f *parseFlags) structure(c *console) (layout, table *vision.Predictor, err error) {
	if err := c.download(&f.Layout, &f.Table); err != nil {
		return nil, nil, err
	}
	if layout, err = f.predictor(c, "--layout", f.Layout, vision.Options{Task: vision.Detect, Threshold: document.LayoutThreshold}); err != nil {
		return nil, nil, err
	}
	table, err = f.predictor(c, "--table", f.Table, vision.Options{Task: vision.Table})
	return layout, table, err
}

func (p *parseCommand) validate() error {
	if p.Output == "-" {
		p.Output = ""
	}
	if p.Format == nil {
		p.JSON = p.JSON || strings.EqualFold(filepath.Ext(p.Output), ".json")
	} else if p.JSON && *p.Format != "json" {
		return fmt.Errorf("--json does not go with --format %s", *p.Format)
	} else {
		p.JSON = *p.Format == "json"
	}
	return p.ocrFlags.validate()
}

// parsedPageReport is a page's structure. A page that failed has one too.
type parsedPageReport struct {
	File   string           `json:"file"`
	Number int              `json:"page"`
	Width  int              `json:"width"`
	Height int              `json:"height"`
	Turn   int              `json:"turn"`
	Skew   float64          `json:"skew"`
	Blocks []document.Block `json:"blocks"`
	Error  string           `json:"error,omitzero"`
}

func reportParsed(page *document.ParsedPage, failure error) parsedPageReport {
	report := parsedPageReport{page.Source.File, page.Source.Number, page.Width, page.Height, page.Turn, page.Skew, page.Blocks, ""}
	if failure != nil {
		report.Blocks, report.Error = []document.Block{}, failure.Error()
	}
	return report
}

func (p *parseCommand) Run(c *console) error {
	in, err := p.input(c)
	if err != nil {
		return err
	}
	defer in.close()
	parser, err := p.parser(c, p)
	if err != nil {
		return err
	}
	return c.withOutput(p.Output, func(c *console) error {
		if !p.JSON {
			markdown := document.NewMarkdownWriter(c.out)
			err := p.parseAll(c, parser, in, func(page *document.ParsedPage, _ error) error { return markdown.Write(page) })
			return errors.Join(err, markdown.Close())
		}
		reports := c.jsonList()
		err := p.parseAll(c, parser, in, func(page *document.ParsedPage, failure error) error {
			reports.add(reportParsed(page, failure))
			return nil
		})
		return errors.Join(err, reports.close())
	})
}

func (p *parseCommand) parseAll(c *console, parser document.Parser, in *pageInput, write func(*document.ParsedPage, error) error) error {
	figures := 0
	for page, failure := range parser.ParseAll(c.ctx, in.sources) {
		if c.ctx.Err() != nil {
			break
		}
		in.settle(page.Source, failure)
		for i := range page.Blocks {
			if block := &page.Blocks[i]; block.Image != nil {
				figures++
				if err := p.saveFigure(block, figures, in.paths); err != nil {
					return err
				}
			}
		}
		if err := write(page, failure); err != nil {
			return err
		}
		in.advance()
	}
	if figures > 0 && p.Output == "" && !p.JSON {
		c.logf("pir: only the text of %s is shown; with --output, the images are saved and linked\n", counted(figures, "figure"))
	}
	return in.outcome()
}

// saveFigure writes the figures of report.md to report.figures/figure-1.png and so on.
func (p *parseCommand) saveFigure(block *document.Block, number int, inputs []string) error {
	if p.Output == "" {
		return nil
	}
	folder := strings.TrimSuffix(filepath.Base(p.Output), filepath.Ext(p.Output)) + ".figures"
	block.File = path.Join(folder, fmt.Sprintf("%s-%d.png", block.Role, number))
	file := filepath.Join(filepath.Dir(p.Output), block.File)
	if err := checkApart([]string{file}, inputs); err != nil {
		return err
	}
	return savePNG(file, block.Image)
}
