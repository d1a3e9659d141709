// Package overlay lays pages over other pages of a PDF that PDFium has saved, and leaves the content of those as it is.
// PDFium could do so itself, but it then drops the resources that it has seen no use of, and some are still named by the content.
package overlay

import (
	"io"
	"maps"
	"slices"
	"strconv"
)

// Update returns what must be appended to a PDF so that its last pages, one for each target, become layers over the pages with those indices.
// A layer has two content streams, of which the first goes before its target's and the second after it. Its only resources are fonts.
func Update(pdf *io.SectionReader, targets []int) ([]byte, error) {
	f, err := open(pdf)
	if err != nil {
		return nil, err
	}
	root := f.get(f.get(node{value: f.trailer}, "/Root"), "/Pages")
	kids := f.get(root, "/Kids")
	list, ok := kids.value.(*array)
	if !ok || len(*list) < len(targets) {
		return nil, errSyntax
	}
	layers := (*list)[len(*list)-len(targets):] // PDFium appends to the root of the tree
	*list, f.changed[kids.owner] = (*list)[:len(*list)-len(targets)], true
	count, _ := f.get(root, "/Count").value.(token)
	total, _ := strconv.Atoi(string(count))
	f.set(root, "/Count", token(strconv.Itoa(total-len(targets))))

	pages := f.appendPages(nil, root, node{}, map[ref]bool{})
	for i, target := range targets {
		if target >= len(pages) || pages[target].dict() == nil {
			return nil, errSyntax
		}
		f.layOver(pages[target], f.resolve(layers[i], kids.owner))
	}
	return f.update(), f.err
}

type page struct {
	node
	// resources may be inherited.
	resources node
}

// appendPages counts a kid that is missing as a page, as PDFium does.
func (f *file) appendPages(pages []page, n, resources node, open map[ref]bool) []page {
	if own := f.get(n, "/Resources"); own.dict() != nil {
		resources = own
	}
	kids := f.get(n, "/Kids")
	list, ok := kids.value.(*array)
	if !ok {
		return append(pages, page{n, resources})
	}
	open[n.owner] = true
	for _, kid := range *list {
		if number, isRef := kid.(ref); !isRef || !open[number] {
			pages = f.appendPages(pages, f.resolve(kid, kids.owner), resources, open)
		}
	}
	return pages
}

func (f *file) layOver(target page, layer node) {
	streams := f.contents(layer)
	if len(streams) != 2 {
		f.err = errSyntax
		return
	}
	f.set(target.node, "/Contents", new(array(slices.Concat(streams[:1], f.contents(target.node), streams[1:]))))
	if target.resources.dict() == nil {
		target.resources = f.set(target.node, "/Resources", dict{})
	}
	fonts := f.get(target.resources, "/Font")
	if fonts.dict() == nil {
		fonts = f.set(target.resources, "/Font", dict{})
	}
	maps.Copy(fonts.dict(), f.get(f.get(layer, "/Resources"), "/Font").dict())
	f.changed[fonts.owner] = true
}

// contents returns the references to a page's content streams.
func (f *file) contents(page node) []value {
	switch contents := f.get(page, "/Contents").value.(type) {
	case *array:
		return *contents
	case dict:
		return []value{page.dict()["/Contents"]}
	}
	return nil
}
