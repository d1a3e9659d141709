package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/pdf"
)

// A fileKind is what a command takes from a folder.
type fileKind struct {
	// name and others name the files of the kind and the rest.
	name, others string
	starts       func(head []byte) bool
	// extensions mark a file that is taken whatever it holds, so that a damaged one is reported.
	extensions []string
}

var (
	imageFiles = fileKind{
		"images", "not an image", vision.IsImage,
		[]string{".jpg", ".jpeg", ".jfif", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff"},
	}
	documentFiles = fileKind{
		"images or PDFs", "neither image nor PDF", func(head []byte) bool { return vision.IsImage(head) || pdf.IsPDF(head) },
		append([]string{".pdf"}, imageFiles.extensions...),
	}
)

// includes is also true of a file that cannot be read, which is reported when its turn comes.
func (k fileKind) includes(path string) bool {
	const headBytes = 1024
	if slices.Contains(k.extensions, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	head, err := readFile(path, func(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, headBytes)) })
	return err != nil || k.starts(head)
}

// A listing is the files that a command was given, with those of each folder in its place, in the order of their names.
type listing struct {
	kind      fileKind
	recursive bool
	paths     []string
	// single says that one file was named, so that its answer needs no heading.
	single bool
	// What was passed over.
	others, hidden, subfolders int
}

// listFiles fails only if it finds no file at all, and then says what it passed over.
func listFiles(args []string, kind fileKind, recursive bool) (*listing, error) {
	l := &listing{kind: kind, recursive: recursive}
	for _, arg := range args {
		if info, err := os.Stat(arg); arg != "-" && err == nil && info.IsDir() {
			l.addFolder(arg, []os.FileInfo{info})
		} else {
			l.paths = append(l.paths, arg)
		}
	}
	if len(l.paths) == 0 {
		return l, fmt.Errorf("%s: the folder holds no %s%s", strings.Join(args, ", "), kind.name, l.passedOver("; "))
	}
	l.single = len(args) == 1 && l.paths[0] == args[0]
	return l, nil
}

// addFolder follows links, but not one to a folder that it is in.
func (l *listing) addFolder(folder string, within []os.FileInfo) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		l.paths = append(l.paths, folder) // which fails again when its turn comes
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if path == "-" {
			path = "./-"
		}
		switch info, err := os.Stat(path); {
		case strings.HasPrefix(entry.Name(), "."):
			l.hidden++
		case err != nil || info.Mode().IsRegular() && l.kind.includes(path):
			l.paths = append(l.paths, path)
		case !info.IsDir():
			l.others++
		case !l.recursive:
			l.subfolders++
		case !slices.ContainsFunc(within, func(outer os.FileInfo) bool { return os.SameFile(outer, info) }):
			l.addFolder(path, append(within, info))
		}
	}
}

// passedOver counts what was not taken, after a prefix, or returns nothing.
func (l *listing) passedOver(prefix string) string {
	var parts []string
	add := func(count int, noun, note string) {
		if count > 0 {
			parts = append(parts, counted(count, noun)+note)
		}
	}
	add(l.others, "file", " ("+l.kind.others+")")
	add(l.hidden, "hidden file", "")
	if l.kind.name == documentFiles.name {
		add(l.subfolders, "subfolder", " (see --recursive)")
	} else {
		add(l.subfolders, "subfolder", "")
	}
	if parts == nil {
		return ""
	}
	return prefix + "passed over " + strings.Join(parts, ", ")
}

func (l *listing) reportPassedOver(c *console) {
	if note := l.passedOver("pir: "); note != "" {
		c.logf("%s\n", note)
	}
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
