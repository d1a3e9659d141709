package main

import (
	"errors"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/pdf"
)

// A pageWriter prints pages in one format, each as soon as it has been read.
type pageWriter interface {
	// add takes the pages that failed too.
	add(page *document.Page, failure error) error
	// close takes the command's error so far.
	close(failure error) error
}

func newPageWriter(c *console, format string, in *pageInput, toFile bool) pageWriter {
	switch format {
	case "json":
		return jsonWriter{c.jsonList(), in, toFile}
	case "jsonl":
		return recordWriter{c}
	case "hocr":
		return hocrWriter{document.NewHOCRWriter(c.out), in}
	case "pdf":
		return pdfWriter{in.engine.NewWriter(), c, in}
	}
	return &textWriter{c: c, headed: !in.single}
}

// textWriter heads each of several files with its name, as head and tail do.
type textWriter struct {
	c      *console
	headed bool
	// file and number are those of the last page.
	file   string
	number int
}

func (w *textWriter) add(page *document.Page, failure error) error {
	if failure != nil {
		return nil
	}
	if w.headed && (page.Source.File != w.file || page.Source.Number <= w.number) {
		w.c.printf("==> %s <==\n", page.Source.File)
	}
	w.file, w.number = page.Source.File, page.Source.Number
	w.c.printf("%s", page.Text())
	return nil
}

func (*textWriter) close(error) error { return nil }

// lineReport is a line of one page.
type lineReport struct {
	File string `json:"file"`
	Page int    `json:"page"`
	vision.Line
}

type jsonWriter struct {
	list   *jsonList
	in     *pageInput
	toFile bool
}

func (w jsonWriter) add(page *document.Page, _ error) error {
	for _, line := range page.Lines {
		w.list.add(lineReport{page.Source.File, page.Source.Number, line})
	}
	return nil
}

func (w jsonWriter) close(error) error {
	if w.toFile && w.in.readNothing() {
		return nil
	}
	return w.list.close()
}

// pageReport is a page's record, which a blank or failed page has too.
type pageReport struct {
	File   string `json:"file"`
	Number int    `json:"page"`
	Text   string `json:"text"`
	vision.Page
	Error string `json:"error,omitzero"`
}

type recordWriter struct{ c *console }

func (w recordWriter) add(page *document.Page, failure error) error {
	report := pageReport{File: page.Source.File, Number: page.Source.Number, Text: page.Text(), Page: page.Page}
	if failure != nil {
		report.Error, report.Lines = failure.Error(), []vision.Line{}
	}
	return w.c.printJSON(report)
}

func (recordWriter) close(error) error { return nil }

type hocrWriter struct {
	*document.HOCRWriter
	in *pageInput
}

func (w hocrWriter) add(page *document.Page, failure error) error {
	if failure != nil {
		return nil
	}
	return w.Add(page)
}

func (w hocrWriter) close(error) error {
	if w.in.readNothing() {
		return nil
	}
	return w.Close()
}

type pdfWriter struct {
	*pdf.Writer
	c  *console
	in *pageInput
}

func (w pdfWriter) add(page *document.Page, _ error) error { return w.Add(page) }

// close writes nothing after an interrupt or a failure to add a page: a PDF that lacks pages could pass for the whole.
func (w pdfWriter) close(failure error) error {
	if w.c.ctx.Err() != nil || w.in.readNothing() || failure != nil && !errors.As(failure, new(failedPages)) {
		return w.Close()
	}
	return errors.Join(w.Save(w.c.ctx, w.c.out), w.Close())
}
