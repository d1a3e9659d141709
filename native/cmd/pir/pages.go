package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/schollz/progressbar/v3"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/native/pdf"
)

// pageFlags belongs to the commands that take documents.
type pageFlags struct {
	Files     []string   `arg:"" name:"file" reads:"documents" help:"Images, PDFs, folders of them, or - for standard input."`
	Pages     pageRanges `placeholder:"1-3,7,10-" help:"The pages of each file to read (default: all)."`
	Recursive bool       `help:"Read the subfolders of a folder too."`
	Password  string     `placeholder:"TEXT" env:"PIR_PDF_PASSWORD" help:"The password of encrypted PDFs."`
	ForceOCR  bool       `name:"force-ocr" help:"Read a PDF's pages by OCR, even those that have text of their own."`
}

// pageRanges is a list such as 1-3,7,10-. An empty one holds every page.
type pageRanges struct{ ranges [][2]int }

func (p *pageRanges) UnmarshalText(text []byte) error {
	for field := range strings.SplitSeq(string(text), ",") {
		from, to, isRange := strings.Cut(field, "-")
		first, errFirst := strconv.Atoi(strings.TrimSpace(from))
		last, errLast := strconv.Atoi(strings.TrimSpace(to))
		if !isRange {
			last, errLast = first, nil
		} else if strings.TrimSpace(to) == "" {
			last, errLast = math.MaxInt, nil
		}
		if errFirst != nil || errLast != nil || first < 1 || last < first {
			return fmt.Errorf("the pages are %q, want numbers from 1 and ranges, as in 1-3,7,10-", text)
		}
		p.ranges = append(p.ranges, [2]int{first, last})
	}
	return nil
}

// of returns the chosen pages of a file, and whether a whole range lies past its end.
func (p pageRanges) of(pages int) (numbers []int, beyond bool) {
	for number := 1; number <= pages; number++ {
		if p.ranges == nil || slices.ContainsFunc(p.ranges, func(r [2]int) bool { return r[0] <= number && number <= r[1] }) {
			numbers = append(numbers, number)
		}
	}
	return numbers, slices.ContainsFunc(p.ranges, func(r [2]int) bool { return r[0] > pages })
}

// pageInput is the pages that a command was given. The command takes their sources, and tells it how each has fared.
type pageInput struct {
	*listing
	c       *console
	ranges  pageRanges
	engine  *pdf.Engine
	options pdf.Options
	// keepOpen keeps the files open until close, for a searchable PDF to copy pages from.
	keepOpen bool
	kept     []io.Closer
	// paged has the files with several pages, whose errors name the page.
	paged map[string]bool

	bar           *progressbar.ProgressBar
	total, failed int
	lastFailure   error
}

// input lists the files, and opens none yet. It must be closed.
func (f *pageFlags) input(c *console) (*pageInput, error) {
	if first := slices.Index(f.Files, "-"); first >= 0 && slices.Contains(f.Files[first+1:], "-") {
		return nil, usagef("- is given twice, and standard input can be read only once")
	}
	files, err := listFiles(f.Files, documentFiles, f.Recursive)
	if err != nil {
		return nil, err
	}
	files.reportPassedOver(c)
	return &pageInput{
		listing: files, c: c, ranges: f.Pages, engine: pdf.NewEngine(pdf.Config{}),
		options: pdf.Options{Password: f.Password, ForceOCR: f.ForceOCR}, paged: map[string]bool{}, bar: c.progressBar(0),
	}, nil
}

func (in *pageInput) close() {
	for _, file := range append(in.kept, in.engine) {
		_ = file.Close() // they were only read
	}
}

// sources yields the chosen pages, one at a time. A file that cannot be opened gives one source, with the error.
func (in *pageInput) sources(yield func(document.Source) bool) {
	for _, path := range in.paths {
		for source := range in.pagesOf(path) {
			if source.File = path; !yield(source) {
				return
			}
		}
	}
}

func (in *pageInput) pagesOf(path string) iter.Seq[document.Source] {
	return func(yield func(document.Source) bool) {
		file, release, err := in.open(path)
		if err != nil {
			yield(document.Source{Number: 1, Err: err})
			return
		}
		defer release()
		numbers, beyond := in.ranges.of(file.Len())
		if beyond {
			in.c.logf("pir: %s has only %s\n", path, counted(file.Len(), "page"))
		}
		in.paged[path] = file.Len() > 1
		in.expect(len(numbers))
		for _, number := range numbers {
			if !yield(file.Page(in.c.ctx, number)) {
				return
			}
		}
	}
}

// expect sizes the progress bar for the pages of a file that has been opened. Each of the others counts as one page.
func (in *pageInput) expect(pages int) {
	if len(in.paged) == 1 && in.total == 0 {
		in.bar = in.c.progressBar(int64(len(in.paths) + pages - 1))
	} else {
		in.bar.AddMax(pages - 1)
	}
}

func (in *pageInput) open(path string) (file document.File, release func(), err error) {
	stored, size, err := openSeekable(in.c, path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return nil, nil, err
	}
	if file, err = in.engine.Open(in.c.ctx, stored, size, in.options); err != nil {
		if errors.Is(err, pdf.ErrPassword) && in.options.Password == "" {
			err = fmt.Errorf("%w: give it with --password", err)
		}
		return nil, nil, errors.Join(err, stored.Close())
	}
	return file, func() {
		if _ = file.Close(); in.keepOpen {
			in.kept = append(in.kept, stored)
		} else {
			_ = stored.Close()
		}
	}, nil
}

// settle counts a page, and reports its failure if it had one. Call it before printing the page.
func (in *pageInput) settle(source document.Source, err error) {
	_ = in.bar.Clear()
	if in.total++; err == nil {
		return
	}
	if in.paged[source.File] {
		err = fmt.Errorf("page %d: %w", source.Number, err)
	}
	if in.failed, in.lastFailure = in.failed+1, fmt.Errorf("%s: %w", source.File, err); !in.isOnePage() {
		in.c.logf("pir: %v\n", in.lastFailure)
	}
}

// readNothing reports whether every page has failed, in which case no earlier output should be replaced by an empty one.
func (in *pageInput) readNothing() bool { return in.failed == in.total }

func (in *pageInput) isOnePage() bool { return in.single && !in.paged[in.paths[0]] }

// advance moves the progress bar, after a page has been printed.
func (in *pageInput) advance() {
	_ = in.bar.Add(1)
	_ = in.bar.RenderBlank() // which, despite its name, draws the bar as it stands
}

// outcome returns the command's error, once the pages have been settled.
func (in *pageInput) outcome() error {
	_ = in.bar.Clear()
	switch {
	case in.c.ctx.Err() != nil:
		return in.c.ctx.Err()
	case in.total == 0:
		return errors.New("--pages chooses no page")
	case in.failed == 0:
		return nil
	case in.isOnePage():
		return in.lastFailure
	}
	return failedPages{in.failed, in.total}
}

// failedPages is the error of a command that has come to its last page, though not all could be read.
type failedPages struct{ failed, total int }

func (e failedPages) Error() string {
	return fmt.Sprintf("%d of %s failed", e.failed, counted(e.total, "page"))
}

type seekable interface {
	io.ReaderAt
	io.Closer
}

// maxStreamBytes is the most that is taken from a pipe, which is also the size of the largest PDF.
const maxStreamBytes = math.MaxInt32

// openSeekable opens a file, or copies a pipe to a temporary one, since PDF and TIFF are not read from start to end.
func openSeekable(c *console, path string) (seekable, int64, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, 0, err
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, info.Size(), nil
		}
		defer file.Close() //nolint:errcheck // it was only read
	}
	spool, err := os.CreateTemp("", "pir-input-")
	if err != nil {
		return nil, 0, fmt.Errorf("no temporary file can be made for it: %s", err.Error())
	}
	_ = os.Remove(spool.Name()) // now, wherever an open file can be removed, so that a kill leaves nothing
	var size int64
	err = c.untilInterrupted(func() (err error) {
		if size, err = io.Copy(spool, io.LimitReader(file, maxStreamBytes+1)); size > maxStreamBytes {
			return errors.New("the input is past the limit of 2 GiB")
		}
		return err
	})
	if err != nil {
		_ = temporary{spool}.Close()
		return nil, 0, err
	}
	return temporary{spool}, size, nil
}

type temporary struct{ *os.File }

func (t temporary) Close() error {
	defer os.Remove(t.Name()) //nolint:errcheck // it is gone already, except on Windows
	return t.File.Close()
}
