package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
)

type ocrCommand struct {
	pageFlags
	Format *string `enum:"text,json,jsonl,hocr,pdf" placeholder:"text|json|jsonl|hocr|pdf" help:"What to write: text, a JSON list of lines, a JSON record for each page, hOCR or a searchable PDF (default: as --output ends, or text)."`
	Output string  `short:"o" placeholder:"PATH" writes:"file" help:"The file to write (default: standard output)."`
	jsonFlag
	drawFlag
	ocrFlags
}

// ocrFormats gives the format that an output's extension stands for.
var ocrFormats = map[string]string{".json": "json", ".jsonl": "jsonl", ".hocr": "hocr", ".html": "hocr", ".pdf": "pdf"}

func (o *ocrCommand) format() string {
	switch {
	case o.Format != nil:
		return *o.Format
	case o.JSON:
		return "json"
	}
	return cmp.Or(ocrFormats[strings.ToLower(filepath.Ext(o.Output))], "text")
}

func (o *ocrCommand) validate() error {
	if o.Output == "-" {
		o.Output = ""
	}
	switch {
	case o.JSON && o.format() != "json":
		return fmt.Errorf("--json does not go with --format %s", o.format())
	case o.Draw != "" && filepath.Clean(o.Draw) == filepath.Clean(o.Output):
		return errors.New("--draw and --output name the same file")
	}
	return o.ocrFlags.validate()
}

func (o *ocrCommand) Run(c *console) error {
	if o.format() == "pdf" && o.Output == "" && c.outIsTerminal {
		return usagef("--format pdf needs --output, or standard output sent to a file")
	}
	in, err := o.input(c)
	if err != nil {
		return err
	}
	defer in.close()
	if err := o.checkDraw(len(in.paths)); err != nil {
		return err
	}
	in.options.TextOnly, in.keepOpen = o.Draw == "", o.format() == "pdf"
	reader, err := o.reader(c, o)
	if err != nil {
		return err
	}
	return c.withOutput(o.Output, func(c *console) error {
		out := newPageWriter(c, o.format(), in, o.Output != "")
		err := o.readAll(c, reader, in, out)
		return errors.Join(err, out.close(err))
	})
}

func (o *ocrCommand) readAll(c *console, reader document.Reader, in *pageInput, out pageWriter) error {
	for page, failure := range reader.ReadAll(c.ctx, in.sources) {
		if c.ctx.Err() != nil {
			break
		}
		in.settle(page.Source, failure)
		if err := out.add(page, failure); err != nil {
			return err
		}
		if err := o.draw(page, failure, in); err != nil {
			return err
		}
		in.advance()
	}
	return in.outcome()
}

func (o *ocrCommand) draw(page *document.Page, failure error, in *pageInput) error {
	switch {
	case o.Draw == "" || failure != nil:
		return nil
	case in.total == 1:
		return savePNG(o.Draw, (&vision.Result{Lines: page.Lines}).Draw(page.Source.Image))
	case in.total == 2:
		in.c.logf("pir: --draw shows only the first page; choose another with --pages\n")
	}
	return nil
}
