package pdf

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pir/pir/native/pdf/internal/pdfium"
)

// assembler puts the pages of PDFs and of a writer's spool into one document.
type assembler struct {
	in      *pdfium.Instance
	entries []entry
	spool   *stored
	// opened holds the documents that pages are copied from.
	opened map[*stored]pdfium.Document
	out    pdfium.Document
	// inPlace marks the entries whose pages out has from the start.
	inPlace []bool
}

func (e *Engine) assemble(ctx context.Context, w io.Writer, entries []entry, spool *stored) error {
	in, err := e.start(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	a := &assembler{in: in, entries: entries, spool: spool, opened: map[*stored]pdfium.Document{}, inPlace: make([]bool, len(entries))}
	if err := e.run(ctx, in, a.begin); err != nil {
		return err
	}
	for at := 0; at < len(entries); {
		if err := e.run(ctx, in, func() (err error) { at, err = a.copyRun(at); return err }); err != nil {
			return err
		}
	}
	for at := range entries {
		if err := e.run(ctx, in, func() error { return a.stamp(at) }); err != nil {
			return fmt.Errorf("page %d of the output: %w", at+1, err)
		}
	}
	buffered := bufio.NewWriter(w)
	return in.Run(ctx, func() error { // with no time limit, since w sets the pace
		if !a.out.Save(buffered) {
			return errors.New("PDFium cannot write the document")
		}
		return buffered.Flush()
	})
}

// base returns the file that is edited into the output: one that must stay encrypted, or the only one if it is taken whole.
func (a *assembler) base() *stored {
	first := a.entries[0].file
	whole := first != nil && first.pages == len(a.entries)
	for at, e := range a.entries {
		if e.file != nil && e.file.protected {
			return e.file
		}
		whole = whole && e.file == first && e.index == at
	}
	if whole {
		return first
	}
	return nil
}

func (a *assembler) begin() (err error) {
	base := a.base()
	if base == nil {
		a.out = a.in.NewDocument()
		return nil
	}
	if a.out, err = base.open(a.in); err != nil {
		return err
	}
	kept, next := make([]bool, base.pages), 0
	for at, e := range a.entries {
		if e.file == base && e.index >= next {
			kept[e.index], a.inPlace[at], next = true, true, e.index+1
		}
	}
	for index, keep := range slices.Backward(kept) {
		if !keep {
			a.out.Delete(index)
		}
	}
	return nil
}

func (a *assembler) open(file *stored) (opened pdfium.Document, err error) {
	opened, ok := a.opened[file]
	if !ok {
		opened, err = file.open(a.in)
		a.opened[file] = opened
	}
	return opened, err
}

// copyRun copies the pages from an entry on that come from one file, and returns the entry after them.
func (a *assembler) copyRun(start int) (end int, err error) {
	if a.inPlace[start] {
		return start + 1, nil
	}
	file := a.entries[start].file
	var indices []int
	for end = start; end < len(a.entries) && a.entries[end].file == file && !a.inPlace[end]; end++ {
		if file == nil {
			indices = append(indices, a.entries[end].spooled)
		} else {
			indices = append(indices, a.entries[end].index)
		}
	}
	from, err := a.open(cmp.Or(file, a.spool))
	if err == nil && !a.out.Import(start, from, indices) {
		err = fmt.Errorf("pages %d to %d of the output cannot be copied from their PDF", start+1, end)
	}
	if err == nil && file != nil {
		from.Close()
		delete(a.opened, file)
	}
	return end, err
}

// stamp lays an entry's text over its page.
func (a *assembler) stamp(at int) error {
	e := a.entries[at]
	if e.file == nil || e.spooled < 0 && !e.dropLayer {
		return nil
	}
	page, ok := a.out.Page(at)
	if !ok {
		return errors.New("it cannot be loaded")
	}
	defer page.Close()
	if e.dropLayer {
		for _, object := range slices.Collect(page.Objects()) {
			if object.Kind == pdfium.TextObject && object.Invisible() {
				page.Remove(object)
			}
		}
	}
	if e.spooled >= 0 {
		spool, err := a.open(a.spool)
		if err != nil {
			return err
		}
		layer, ok := a.out.ImportAsForm(spool, e.spooled)
		if !ok {
			return errors.New("its text cannot be copied")
		}
		_, height, toView := page.View()
		page.Insert(layer, pdfium.Matrix{A: 1, D: -1, F: height}.Then(toView.Inverse()))
	}
	if !page.Commit() {
		return errors.New("its content cannot be written")
	}
	return nil
}
