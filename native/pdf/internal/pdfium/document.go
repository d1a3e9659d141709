package pdfium

import (
	"errors"
	"io"
)

// Why a document cannot be opened.
var (
	ErrFormat   = errors.New("its structure is damaged")
	ErrPassword = errors.New("the password is missing or wrong")
	ErrSecurity = errors.New("it is encrypted for a certificate or by a DRM scheme, not with a password")
)

// handle is the address of one of PDFium's objects.
type handle struct {
	in *Instance
	at uint64
}

// Document is an FPDF_DOCUMENT.
type Document struct {
	handle
	// forms is its FPDF_FORMHANDLE, or zero.
	forms uint64
}

// Open reads a file of less than 2 GiB as its parts are needed.
func (in *Instance) Open(file io.ReaderAt, size int64, password string) (Document, error) {
	const passwordError, securityError = 4, 5
	access := in.pointer("FPDF_FILEACCESS_Create", uint64(size), uint64(len(in.files)))
	in.files = append(in.files, file)
	secret := in.allocate(len(password) + 1)
	copy(in.memory(secret, len(password)), password)
	if at := in.pointer("FPDF_LoadCustomDocument", access, secret); at != 0 {
		return Document{handle: handle{in, at}}, nil
	}
	switch in.int("FPDF_GetLastError") {
	case passwordError:
		return Document{}, ErrPassword
	case securityError:
		return Document{}, ErrSecurity
	}
	return Document{}, ErrFormat
}

// NewDocument returns one without pages.
func (in *Instance) NewDocument() Document {
	return Document{handle: handle{in, in.pointer("FPDF_CreateNewDocument")}}
}

// WithForms returns a document whose pages draw their form fields. It lasts as long as its instance.
func (d Document) WithForms() Document {
	if d.in.bool("FPDF_GetFormType", d.at) {
		callbacks := d.in.allocate(d.in.int("FPDF_FORMFILLINFO_Size")) // none, after the version
		d.in.module.Memory().WriteUint32Le(uint32(callbacks), 1)
		d.forms = d.in.pointer("FPDFDOC_InitFormFillEnvironment", d.at, callbacks)
	}
	return d
}

// Close frees a document that is without forms.
func (d Document) Close() { d.in.call("FPDF_CloseDocument", d.at) }

// Len returns the number of pages.
func (d Document) Len() int { return d.in.int("FPDF_GetPageCount", d.at) }

// Repaired reports whether PDFium had to search the file for its objects.
func (d Document) Repaired() bool {
	return !d.in.bool("FPDF_DocumentHasValidCrossReferenceTable", d.at)
}

// Page loads the page with that index, from 0.
func (d Document) Page(index int) (_ Page, ok bool) {
	page := Page{handle{d.in, d.in.pointer("FPDF_LoadPage", d.at, uint64(index))}, d.forms}
	return page, page.at != 0
}

// Encrypted reports whether the document is, even if it opens without a password.
func (d Document) Encrypted() bool { return d.in.int("FPDF_GetSecurityHandlerRevision", d.at) >= 0 }

// Delete removes a page, with all that only it refers to.
func (d Document) Delete(index int) { d.in.call("FPDFPage_Delete", d.at, uint64(index)) }

// Import copies pages of another document to an index. They go on sharing their fonts and images.
func (d Document) Import(at int, from Document, indices []int) (ok bool) {
	list := d.in.allocate(4 * len(indices))
	defer d.in.call("free", list)
	for i, index := range indices {
		d.in.module.Memory().WriteUint32Le(uint32(list)+4*uint32(i), uint32(index))
	}
	return d.in.bool("FPDF_ImportPagesByIndex", d.at, from.at, list, uint64(len(indices)), uint64(at))
}

// Save writes the whole document, encrypted if it was.
func (d Document) Save(w io.Writer) (ok bool) {
	const noIncremental = 2
	d.in.output = w
	return d.in.bool("FPDF_SaveAsCopy", d.at, d.in.pointer("FPDF_FILEWRITE_Create"), noIncremental)
}
