package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/pdf"
)

// A pipeline is a route that reads a file's pages.
type pipeline struct {
	// resultsKey names the list of the pages' results.
	resultsKey string
	options    map[string]option
	// parses says that it needs the layout and table models, and so the image even of a page whose text is its own.
	parses bool
	read   func(context.Context, *settings, iter.Seq[document.Source]) iter.Seq2[*document.ParsedPage, error]
	// report returns the result of a page, which must not hold its pixels.
	report func(*settings, *document.ParsedPage) (any, error)
}

// dataInfo describes the file. An image has the size, and a PDF or a TIFF of several pages has the others.
type dataInfo struct {
	size
	NumPages int    `json:"numPages,omitzero"`
	Pages    []size `json:"pages,omitzero"`
	Type     string `json:"type"`
}

type size struct {
	Width  int `json:"width,omitzero"`
	Height int `json:"height,omitzero"`
}

func isDocument(file []byte) bool { return vision.IsImage(file) || pdf.IsPDF(file) }

func (p pipeline) serve(h *Handler, x *exchange) error {
	body, err := x.receive()
	if err != nil {
		return err
	}
	request, err := parseRequest(x.r, body)
	if id, _ := parse[string](request.options["logId"]); id != "" {
		x.logID = id
	}
	if err != nil {
		return err
	}
	s, err := newSettings(h.config.Parser, p.options, request.options)
	if err != nil {
		return err
	}
	s.pdf.TextOnly = !p.parses && !s.visualize

	ctx, cancel := context.WithTimeout(x.r.Context(), h.config.Timeout)
	defer cancel()
	var result map[string]any
	err = h.workers.do(ctx, func() (err error) {
		result, err = p.run(ctx, x, s, request.file)
		return err
	})
	switch {
	case err == nil:
		x.reply(http.StatusOK, envelope{Result: result, ErrorMsg: "Success"})
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return refuse(http.StatusGatewayTimeout, "the request took longer than the limit of %v", h.config.Timeout)
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return err
}

func (p pipeline) run(ctx context.Context, x *exchange, s *settings, content []byte) (map[string]any, error) {
	file, err := x.engine.Open(ctx, bytes.NewReader(content), int64(len(content)), s.pdf)
	if err != nil {
		return nil, blameFile(err)
	}
	defer file.Close() //nolint:errcheck // it is in memory
	if file.Len() > x.config.MaxPages {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the file has %d pages, more than the limit of %d", file.Len(), x.config.MaxPages)
	}
	if p.parses {
		if err := x.addStructure(ctx, s); err != nil {
			return nil, err
		}
	}
	sources := func(yield func(document.Source) bool) {
		for number := 1; number <= file.Len() && yield(file.Page(ctx, number)); {
			number++
		}
	}
	var results []any
	var sizes []size
	for page, err := range p.read(ctx, s, sources) {
		if err != nil {
			return nil, blameFile(fmt.Errorf("page %d: %w", page.Source.Number, err))
		}
		result, err := p.report(s, page)
		if err != nil {
			return nil, err
		}
		results, sizes = append(results, result), append(sizes, size{page.Width, page.Height})
		x.metrics.pages.WithLabelValues(x.r.URL.Path).Inc()
	}
	if len(results) < file.Len() {
		return nil, ctx.Err()
	}
	return map[string]any{p.resultsKey: results, "dataInfo": describe(content, sizes)}, nil
}

func blameFile(err error) error {
	switch {
	case errors.Is(err, core.ErrInternal):
		return err
	case errors.Is(err, context.DeadlineExceeded):
		return refuse(http.StatusGatewayTimeout, "%v", err)
	}
	return refuse(http.StatusUnprocessableEntity, "Invalid input file: %v", err)
}

func describe(content []byte, pages []size) dataInfo {
	switch {
	case !vision.IsImage(content):
		return dataInfo{NumPages: len(pages), Pages: pages, Type: "pdf"}
	case len(pages) > 1:
		return dataInfo{NumPages: len(pages), Pages: pages, Type: "tiff"}
	}
	return dataInfo{size: pages[0], Type: "image"}
}
