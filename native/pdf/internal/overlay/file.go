package overlay

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
)

// file is a PDF with one table of cross references and no object streams, and the changes to it.
type file struct {
	r       *io.SectionReader
	table   int
	offsets map[ref]int
	trailer dict
	objects map[ref]value
	changed map[ref]bool
	err     error
}

func (f *file) parserAt(offset int) *parser {
	return &parser{r: bufio.NewReader(io.NewSectionReader(f.r, int64(offset), f.r.Size()))}
}

func open(r *io.SectionReader) (*file, error) {
	const tailBytes = 64
	f := &file{r: r, offsets: map[ref]int{}, objects: map[ref]value{}, changed: map[ref]bool{}}
	tail, err := io.ReadAll(io.NewSectionReader(r, max(r.Size()-tailBytes, 0), tailBytes))
	if err != nil {
		return nil, err
	}
	_, after, _ := bytes.Cut(tail, []byte("startxref"))
	if _, err := fmt.Sscan(string(after), &f.table); err != nil {
		return nil, errSyntax
	}
	p := f.parserAt(f.table)
	if p.token() != "xref" {
		return nil, errSyntax
	}
	for next := p.token(); next != "trailer" && p.err == nil; next = p.token() {
		first, _ := strconv.Atoi(string(next))
		for i := range p.number() {
			if offset, _, state := p.number(), p.number(), p.token(); state == "n" {
				f.offsets[ref(first+i)] = offset
			}
		}
	}
	f.trailer, _ = p.value(p.token()).(dict)
	return f, p.err
}

// node is a value, with the object that it is or is a part of.
type node struct {
	value value
	owner ref
}

// resolve follows a reference. It gives a stream's dictionary, and nil for an object that is missing.
func (f *file) resolve(v value, owner ref) node {
	number, isRef := v.(ref)
	if !isRef {
		return node{v, owner}
	}
	if offset, exists := f.offsets[number]; exists && f.objects[number] == nil {
		p := f.parserAt(offset)
		_, _, _ = p.number(), p.number(), p.token() // "12 0 obj"
		f.objects[number] = p.value(p.token())
		f.err = cmp.Or(f.err, p.err)
	}
	return node{f.objects[number], number}
}

func (n node) dict() dict {
	entries, _ := n.value.(dict)
	return entries
}

func (f *file) get(n node, key token) node { return f.resolve(n.dict()[key], n.owner) }

// set changes an entry of a node that is a dictionary.
func (f *file) set(n node, key token, v value) node {
	n.dict()[key], f.changed[n.owner] = v, true
	return node{v, n.owner}
}

// update returns the changed objects as an incremental update. Each keeps its number, so its strings stay validly encrypted.
func (f *file) update() []byte {
	var out, table bytes.Buffer
	for _, number := range slices.Sorted(maps.Keys(f.changed)) {
		fmt.Fprintf(&table, "%d 1\n%010d 00000 n \n", number, f.r.Size()+int64(out.Len()))
		fmt.Fprintf(&out, "%d 0 obj\n", number)
		write(&out, f.objects[number])
		out.WriteString("\nendobj\n")
	}
	start := f.r.Size() + int64(out.Len())
	fmt.Fprintf(&out, "xref\n0 1\n0000000000 65535 f \n%strailer\n", &table)
	f.trailer["/Prev"] = token(strconv.Itoa(f.table))
	write(&out, f.trailer)
	fmt.Fprintf(&out, "\nstartxref\n%d\n%%%%EOF\n", start)
	return out.Bytes()
}
