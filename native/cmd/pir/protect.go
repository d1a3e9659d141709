package main

import (
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/pir/pir/core/onnx"
	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/files/modelfile"
)

// protectInputs refuses a command line that would write over a file that it reads, by any path or link. It runs before
// every command, whose string and []string fields say what they name with a tag:
//
//	reads:"file"             a file, or - for stdin
//	reads:"images"           the same, or a folder of images
//	reads:"documents"        the same with PDFs, and with subfolders if the command's Recursive is set
//	reads:"model"            a model: its graph, weights and .yml file, or its .tar
//	writes:"file"            a file
//	writes:"graph"           a graph file, with the weights beside it
//	writes:"graph,in-place"  the same with the .yml file, and it may be the graph of a model that is read
//
// Several commands, such as one for each rank, are checked against each other too.
func protectInputs(commands ...any) error {
	reads, writes := tagged("reads", commands), tagged("writes", commands)
	if len(writes) == 0 {
		return nil
	}
	for _, input := range append(reads, pathArg{kind: "file", path: os.Getenv("PIR_GUEST")}) {
		read := input.filesRead()
		for _, output := range writes {
			if err := checkApart(output.filesWritten(input), read); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkApart(written, read []string) error {
	for _, output := range written {
		if _, err := os.Stat(output); err != nil {
			continue
		}
		for _, input := range read {
			if files.Same(output, input) {
				return usagef("writing %s would replace %s, which the command reads; choose another name", output, input)
			}
		}
	}
	return nil
}

// pathArg is a path on the command line, with its field's tag.
type pathArg struct {
	kind, path string
	recursive  bool
}

func tagged(key string, commands []any) (args []pathArg) {
	seen := map[pathArg]bool{}
	for _, command := range commands {
		value := reflect.ValueOf(command).Elem()
		recursive := value.FieldByName("Recursive")
		for _, field := range reflect.VisibleFields(value.Type()) {
			kind, ok := field.Tag.Lookup(key)
			if !ok {
				continue
			}
			for _, name := range stringsIn(value.FieldByIndex(field.Index)) {
				if arg := (pathArg{kind, name, recursive.IsValid() && recursive.Bool()}); name != "" && !seen[arg] {
					args, seen[arg] = append(args, arg), true
				}
			}
		}
	}
	return args
}

func stringsIn(field reflect.Value) []string {
	if field.Kind() == reflect.String {
		return []string{field.String()}
	}
	return field.Interface().([]string)
}

// asModel returns the path as loading and saving take it.
func (a pathArg) asModel() string { return filepath.ToSlash(filepath.Clean(a.path)) }

func (a pathArg) filesRead() []string {
	switch {
	case a.kind == "model":
		return modelfile.All(files.OS{}, a.asModel())
	case a.path == "-":
		return []string{a.path, os.Stdin.Name()}
	case a.kind == "images":
		found, _ := listFiles([]string{a.path}, imageFiles, false) // the command reports a folder that has none
		return found.paths
	case a.kind == "documents":
		found, _ := listFiles([]string{a.path}, documentFiles, a.recursive)
		return found.paths
	}
	return []string{a.path}
}

// filesWritten returns those that must differ from the files of an input.
func (a pathArg) filesWritten(input pathArg) []string {
	kind, inPlace := strings.CutSuffix(a.kind, ",in-place")
	if kind != "graph" {
		return []string{a.path}
	}
	if isONNX(a.path) {
		return []string{a.path, a.path + onnx.DataSuffix}
	}
	graph := a.asModel()
	if input.kind == "model" {
		folder, source := modelfile.Locate(files.OS{}, input.asModel())
		// In the model's own folder, saving keeps the files that are right as they are, and refuses to change the model's.
		if files.Same(folder, path.Dir(graph)) {
			if inPlace && files.Same(source, graph) {
				return nil
			}
			return []string{graph}
		}
	}
	written := []string{graph, modelfile.WeightsPath(graph)}
	if settings := modelfile.FindSettings(files.OS{}, graph); inPlace && input.kind != "model" { // a model's own is not written again
		written = append(written, settings)
	}
	return written
}
