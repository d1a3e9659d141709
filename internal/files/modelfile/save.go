package modelfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/pir/pir/internal/files"
)

var disk files.OS

// Save writes a graph file and the files that go with it, as one. It leaves alone those of the latter that are as they
// should be, and writes nothing if another model in the folder would change.
func Save(graph files.Output, others ...files.Output) error {
	outputs := []files.Output{graph}
	for _, output := range others {
		if !holds(output.Path, output) {
			outputs = append(outputs, output)
		}
	}
	for _, neighbour := range neighbours(graph.Path) {
		for _, output := range outputs {
			if disturbs(output, neighbour) {
				return fmt.Errorf("cannot save %s: that would change %s, which %s needs too; choose another name", graph.Path, output.Path, neighbour)
			}
		}
	}
	return files.WriteAtomic(outputs...)
}

// Settings returns the file in which a graph that is about to be saved finds its settings. That is the folder's, under
// the usual name, unless the folder has one for something else, or other models that would take it for theirs.
func Settings(graph, name string, contents []byte) files.Output {
	output := files.Output{Path: FindSettings(disk, graph), Write: func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	}}
	switch found := output.Path != ""; {
	case found && holds(output.Path, output):
	case len(neighbours(graph)) > 0, found && !Exists(disk, graph):
		output.Path = ownSettings(graph)
	case !found:
		output.Path = path.Join(path.Dir(graph), UsualName(name))
	}
	return output
}

// UsualName returns the name under which a folder of one model holds a settings file.
func UsualName(name string) string {
	if slices.Contains(files.SettingsNames, name) {
		return name
	}
	return files.SettingsNames[0]
}

// neighbours returns the other graph files in a graph's folder, with those that load only when they are named.
func neighbours(graph string) []string {
	return slices.DeleteFunc(visibleFiles(disk, path.Dir(graph)), func(name string) bool {
		return sameName(name, graph) || !isGraph(disk, name) && !startsLikeGraph(Head(disk, name))
	})
}

// startsLikeGraph knows PIR JSON, and a ProgramDesc by its first field: a block, of any length, whose index is 0.
func startsLikeGraph(head []byte) bool {
	const blockStart, within = "\x08\x00\x10", 9
	return bytes.HasPrefix(head, []byte(`{"base_code"`)) ||
		bytes.HasPrefix(head, []byte{'\n'}) && bytes.Contains(head[:min(len(head), within)], []byte(blockStart))
}

// sameName allows for file systems that ignore case.
func sameName(a, b string) bool { return a == b || strings.EqualFold(a, b) && files.Same(a, b) }

// disturbs reports whether writing a file would give a model other contents than it has.
func disturbs(output files.Output, model string) bool {
	if !Exists(disk, output.Path) { // a new file matters if it is found before the model's weights
		return strings.EqualFold(output.Path, WeightsPath(model)) && !holds(FindWeights(disk, model), output)
	}
	isOutput := func(name string) bool { return files.Same(name, output.Path) }
	return slices.ContainsFunc(All(disk, model), isOutput) && !holds(output.Path, output)
}

// holds reports whether a file has just the contents that an output would write.
func holds(name string, output files.Output) bool {
	if len(Head(disk, name)) == 0 {
		return false
	}
	file, err := disk.Open(name)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // it was only read
	against := &comparer{file, make([]byte, 64<<10)}
	if output.Write(against) != nil {
		return false
	}
	_, err = io.ReadFull(file, against.buffer[:1])
	return errors.Is(err, io.EOF)
}

// comparer fails as soon as what is written differs from what is read.
type comparer struct {
	io.Reader
	buffer []byte
}

func (c *comparer) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, len(c.buffer)) {
		if n, _ := io.ReadFull(c, c.buffer[:len(chunk)]); !bytes.Equal(chunk, c.buffer[:n]) {
			return 0, errors.New("the contents differ")
		}
	}
	return len(p), nil
}
