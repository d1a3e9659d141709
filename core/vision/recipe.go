package vision

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	"go.yaml.in/yaml/v3"

	"github.com/pir/pir/core/tensor"
)

// Task is the kind of answer that a model gives.
type Task string

// ReadText reads one line of text, by CTC.
const ReadText Task = "read-text"

// Options describe a model.
type Options struct{}

type recipe struct {
	task      Task
	steps     []step
	bgr       bool
	scale     float64
	mean, std [3]float64
	labels    []string
}

var tasks = map[Task]struct {
	answer func(r *recipe, f *frame, outputs []*tensor.Tensor, result *Result) error
}{ReadText: {readText}}

func newRecipe(fsys fs.FS, name string, _ Options, _ tensor.Shape) (*recipe, error) {
	if info, err := fs.Stat(fsys, name); err == nil && !info.IsDir() {
		name = path.Dir(name)
	}
	data, err := fs.ReadFile(fsys, path.Join(name, "inference.yml"))
	if err != nil {
		return nil, err
	}
	var file struct {
		PreProcess struct {
			Ops []map[string]struct {
				Shape [3]int `yaml:"image_shape"`
			} `yaml:"transform_ops"`
		} `yaml:"PreProcess"`
		PostProcess struct {
			Dictionary []string `yaml:"character_dict"`
		} `yaml:"PostProcess"`
	}
	if err := yaml.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("inference.yml: %w", err)
	}
	for _, op := range file.PreProcess.Ops {
		if resize, ok := op["RecResizeImg"]; ok {
			half := [3]float64{0.5, 0.5, 0.5}
			return &recipe{ReadText, []step{fitLine(resize.Shape[2], resize.Shape[1])}, true, 1.0 / 255, half, half, file.PostProcess.Dictionary}, nil
		}
	}
	return nil, errors.New("inference.yml does not describe a text reader")
}
