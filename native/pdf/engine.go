// Package pdf opens PDFs for [document.Reader], and writes the pages that have been read as a searchable PDF:
//
//	engine := pdf.NewEngine(pdf.Config{})
//	defer engine.Close()
//	file, err := engine.Open(ctx, r, size, pdf.Options{})
//	page, err := reader.Read(ctx, file.Page(ctx, 1))
//
// PDFs are parsed and drawn by PDFium, which runs as WebAssembly with no access to files and with limits on its memory and time.
package pdf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/ctxlock"
	"github.com/pir/pir/native/internal/wasmhost"
	"github.com/pir/pir/native/pdf/internal/pdfium"
)

// Config holds an engine's limits. A zero takes the default.
type Config struct {
	// MemoryLimit is the most bytes that PDFium may use for one file. The default is 2 GiB, which is also the most.
	MemoryLimit int64
	// Timeout is the longest that opening a file, or parsing and drawing one page, may take. The default is two minutes.
	Timeout time.Duration
	// CacheDir keeps PDFium's compiled code between processes. The default is in pir's cache.
	CacheDir string
}

const (
	maxMemory      = 2 << 30
	defaultTimeout = 2 * time.Minute
)

// Engine opens files. It is safe for concurrent use, and costs nothing until it meets a PDF.
type Engine struct {
	config  Config
	lock    ctxlock.Lock
	runtime *pdfium.Runtime
}

// NewEngine returns an engine, which must be closed.
func NewEngine(config Config) *Engine {
	config.MemoryLimit = min(cmp.Or(max(config.MemoryLimit, 0), maxMemory), maxMemory)
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	config.CacheDir = cmp.Or(config.CacheDir, wasmhost.CacheDir("pdf"))
	return &Engine{config: config, lock: ctxlock.New()}
}

// Close frees the compiled code. Close the engine's files and writers first.
func (e *Engine) Close() error {
	if e.runtime == nil {
		return nil
	}
	return e.runtime.Close()
}

// Options says how a PDF is read. Images have no options.
type Options struct {
	// Password opens an encrypted file. It may be the user's or the owner's.
	Password string
	// ForceOCR disregards the pages' own text.
	ForceOCR bool
	// TextOnly does not draw a page that needs no OCR. The Image of its source is then an [image.Rectangle].
	TextOnly bool
}

// Open opens a PDF or, as [document.OpenImage] does, an image. It reads r as pages are asked for.
func (e *Engine) Open(ctx context.Context, r io.ReaderAt, size int64, options Options) (document.File, error) {
	head, err := io.ReadAll(io.NewSectionReader(r, 0, min(size, headBytes)))
	switch {
	case err != nil:
		return nil, err
	case size == 0:
		return nil, errors.New("the file is empty")
	case vision.IsImage(head):
		return document.OpenImage(r, size)
	case !IsPDF(head):
		return nil, errors.New("this is not a PDF, nor a JPEG, PNG, WebP, GIF, BMP or TIFF image")
	}
	f := &file{engine: e, stored: &stored{ReaderAt: r, size: size, password: options.Password}, options: options}
	if err := f.open(ctx); err != nil {
		return nil, err
	}
	return f, nil
}

// Prepare compiles PDFium, or loads it from the cache, which the first PDF would otherwise wait for.
func (e *Engine) Prepare(ctx context.Context) error {
	return e.lock.Do(ctx, func() (err error) {
		if e.runtime == nil {
			e.runtime, err = pdfium.Compile(ctx, e.config.CacheDir, e.config.MemoryLimit)
		}
		return err
	})
}

func (e *Engine) start(ctx context.Context) (*pdfium.Instance, error) {
	if err := e.Prepare(ctx); err != nil {
		return nil, err
	}
	return e.runtime.Start(ctx)
}

// run holds work to the time limit.
func (e *Engine) run(ctx context.Context, in *pdfium.Instance, work func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, e.config.Timeout, timeoutError(e.config.Timeout))
	defer cancel()
	return in.Run(ctx, work)
}

type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("it takes longer than the limit of %v", time.Duration(e))
}

func (timeoutError) Unwrap() error { return context.DeadlineExceeded }
