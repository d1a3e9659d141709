package pdf

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/pir/pir/native/pdf/internal/overlay"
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

// assemble has PDFium save the pages with their layers of text after them, and then moves each layer onto its page.
func (e *Engine) assemble(ctx context.Context, w io.Writer, entries []entry, spool *stored) error {
	var targets, layers []int
	for at, e := range entries {
		if e.file != nil && e.spooled >= 0 {
			targets, layers = append(targets, at), append(layers, e.spooled)
		}
	}
	saved, err := newTemporary()
	if err != nil {
		return err
	}
	defer saved.Close() //nolint:errcheck // it has been read by then
	if err := e.savePages(ctx, saved, entries, spool, layers); err != nil {
		return err
	}
	size, err := saved.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	var update []byte
	if targets != nil {
		if update, err = overlay.Update(io.NewSectionReader(saved, 0, size), targets); err != nil {
			return fmt.Errorf("the text cannot be added: %w", err)
		}
	}
	_, err = io.Copy(w, io.MultiReader(io.NewSectionReader(saved, 0, size), bytes.NewReader(update)))
	return err
}

func (e *Engine) savePages(ctx context.Context, w io.Writer, entries []entry, spool *stored, layers []int) error {
	in, err := e.start(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	a := &assembler{in: in, entries: entries, spool: spool, opened: map[*stored]pdfium.Document{}, inPlace: make([]bool, len(entries))}
	err = e.run(ctx, in, a.begin)
	for at := 0; at < len(entries) && err == nil; {
		err = e.run(ctx, in, func() (err error) { at, err = a.copyRun(at); return err })
	}
	for at := 0; at < len(entries) && err == nil; at++ {
		if entries[at].dropLayer {
			err = e.run(ctx, in, func() error { return a.dropLayer(at) })
		}
	}
	if err == nil && layers != nil {
		err = e.run(ctx, in, func() error { return a.copy(len(entries), spool, layers) })
	}
	if err != nil {
		return err
	}
	return in.Run(ctx, func() error { // with no time limit, since this is the work of every page
		buffered := bufio.NewWriter(w)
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
	return end, a.copy(start, cmp.Or(file, a.spool), indices)
}

func (a *assembler) copy(at int, file *stored, indices []int) error {
	from, err := a.open(file)
	if err != nil {
		return err
	}
	if !a.out.Import(at, from, indices) {
		return fmt.Errorf("the pages from page %d of the output on cannot be copied", at+1)
	}
	if file != a.spool {
		from.Close()
		delete(a.opened, file)
	}
	return nil
}

// dropLayer removes the invisible text of an earlier OCR. PDFium cannot write every kind of content, such as an inline image,
// so it tries on a copy first, and leaves the old text if the page would look different.
func (a *assembler) dropLayer(at int) error {
	trial := a.in.NewDocument()
	defer trial.Close()
	if !trial.Import(0, a.out, []int{at}) {
		return nil
	}
	before := thumbnail(trial, 0)
	if removeInvisibleText(trial, 0) && bytes.Equal(thumbnail(trial, 0), before) && !removeInvisibleText(a.out, at) {
		return fmt.Errorf("the earlier OCR of page %d of the output cannot be removed", at+1)
	}
	return nil
}

func thumbnail(document pdfium.Document, index int) []byte {
	const side = 512
	page, ok := document.Page(index)
	if !ok {
		return nil
	}
	defer page.Close()
	if drawn := page.Render(image.Pt(side, side)); drawn != nil {
		return drawn.Pix
	}
	return nil
}

// removeInvisibleText takes a form only whole, since PDFium does not write a form's content anew.
func removeInvisibleText(document pdfium.Document, index int) bool {
	page, ok := document.Page(index)
	if !ok {
		return false
	}
	defer page.Close()
	var tops []pdfium.Object
	visible := map[pdfium.Object]bool{}
	for object := range page.Objects() {
		tops = append(tops, object.Top)
		visible[object.Top] = visible[object.Top] || object.Kind != pdfium.TextObject || !object.Invisible()
	}
	tops = slices.DeleteFunc(slices.Compact(tops), func(top pdfium.Object) bool { return visible[top] })
	return len(tops) > 0 && page.Remove(tops)
}
