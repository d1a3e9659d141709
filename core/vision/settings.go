package vision

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/files/modelfile"
)

// settings is a model's .yml file. Its keys, not its name, tell the toolkit: PaddleX saves all three kinds as inference.yml.
type settings struct {
	path string

	// PaddleX
	Global struct {
		ModelName string `yaml:"model_name"`
	} `yaml:"Global"`

	// PaddleOCR and PaddleClas
	PreProcess struct {
		Ops []map[string]yaml.Node `yaml:"transform_ops"`
	} `yaml:"PreProcess"`
	PostProcess yaml.Node `yaml:"PostProcess"`

	// PaddleDetection
	Preprocess    []yaml.Node `yaml:"Preprocess"`
	Arch          string      `yaml:"arch"`
	Labels        []string    `yaml:"label_list"`
	DrawThreshold *float64    `yaml:"draw_threshold"`
	Strides       []int       `yaml:"fpn_stride"`
	NMS           struct {
		Overlap float64 `yaml:"nms_threshold"`
		Keep    int     `yaml:"keep_top_k"`
	} `yaml:"NMS"`

	// PaddleSeg
	Deploy *struct {
		Transforms []yaml.Node `yaml:"transforms"`
	} `yaml:"Deploy"`
}

// postProcess is what PaddleOCR and PaddleClas do after a model.
type postProcess struct {
	Name         string   `yaml:"name"`
	Dictionary   []string `yaml:"character_dict"`
	Threshold    float64  `yaml:"thresh"`
	BoxThreshold float64  `yaml:"box_thresh"`
	UnclipRatio  float64  `yaml:"unclip_ratio"`
	Dilate       bool     `yaml:"use_dilation"`
	BoxType      string   `yaml:"box_type"`
	ScoreMode    string   `yaml:"score_mode"`
	MergeCells   *bool    `yaml:"merge_no_span_structure"`
	Topk         *struct {
		K      int      `yaml:"topk"`
		Labels []string `yaml:"label_list"`
	} `yaml:"Topk"`
}

// findSettings reads the file that lies beside a model. It returns nil if there is none.
func findSettings(fsys fs.FS, model string) (*settings, error) {
	if fsys == nil {
		return nil, nil
	}
	fsys, model, err := files.EnterTar(fsys, model)
	if err != nil {
		return nil, err
	}
	if _, err := fs.Stat(fsys, model); err != nil {
		return nil, err
	}
	s := &settings{path: modelfile.FindSettings(fsys, model)}
	if s.path == "" {
		return nil, nil
	}
	if err := s.read(fsys); err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	return s, nil
}

func (s *settings) read(fsys fs.FS) error {
	file, err := fsys.Open(s.path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it was only read
	text, err := readUnicode(file)
	if err != nil {
		return err
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		return err
	}
	if err := checkKeys(&root); err != nil {
		return err
	}
	return decodeNode(&root, s)
}

// checkKeys bounds mappings, whose keys the YAML library compares pair by pair.
func checkKeys(node *yaml.Node) error {
	const maxKeys = 256
	if node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys {
		return fmt.Errorf("line %d: a mapping is past the limit of %d keys", node.Line, maxKeys)
	}
	for _, child := range node.Content {
		if err := checkKeys(child); err != nil {
			return err
		}
	}
	return nil
}

// decodeNode reports only the first value of a wrong type, and leaves Go's types out of it.
func decodeNode(node *yaml.Node, into any) error {
	err := node.Decode(into)
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		found, _, _ := strings.Cut(mismatch.Errors[0], " into ")
		return errors.New(strings.Replace(found, "cannot unmarshal !!", "unexpected ", 1))
	}
	return err
}

// recipe returns what the file describes. For [Raw] it leaves out what comes after the model, which may be unknown.
func (s *settings) recipe(wanted Task) (*recipe, error) {
	if wanted != Raw {
		return s.describedRecipe()
	}
	if s.PreProcess.Ops != nil {
		r := defaultRecipe(Raw)
		return r, follow(r, recognitionSteps, keyed(s.PreProcess.Ops))
	}
	r, err := s.describedRecipe()
	if err != nil {
		return nil, err
	}
	r.task = Raw
	return r, nil
}

func (s *settings) describedRecipe() (*recipe, error) {
	switch {
	case s.Deploy != nil:
		r := defaultRecipe(Segment)
		r.labels = s.Labels
		return r, follow(r, segmentationSteps, typed(s.Deploy.Transforms))
	case s.Preprocess != nil:
		return s.detection()
	case s.PreProcess.Ops != nil:
		r, err := s.postProcess()
		if err != nil {
			return nil, err
		}
		return r, follow(r, recognitionSteps, keyed(s.PreProcess.Ops))
	case s.Global.ModelName == "UVDoc": // PaddleX has its steps in code
		return defaultRecipe(Unwarp), nil
	}
	return nil, errors.New("the file lists no steps under PreProcess, Preprocess or Deploy")
}

func (s *settings) detection() (*recipe, error) {
	r := defaultRecipe(Detect)
	r.labels = s.Labels
	if s.DrawThreshold != nil {
		r.threshold = *s.DrawThreshold
	}
	if s.Strides != nil {
		r.heads.strides = s.Strides
	}
	r.heads.overlap, r.heads.keep = cmp.Or(s.NMS.Overlap, r.heads.overlap), cmp.Or(max(s.NMS.Keep, 0), r.heads.keep)
	if err := cmp.Or(checkSides(s.Strides...), checkShare("a threshold", r.threshold, r.heads.overlap)); err != nil {
		return nil, err
	}
	return r, follow(r, detectionSteps, typed(s.Preprocess))
}

func (s *settings) postProcess() (*recipe, error) {
	var p postProcess
	if err := decodeNode(&s.PostProcess, &p); err != nil {
		return nil, err
	}
	switch {
	case p.Name == "CTCLabelDecode":
		r := defaultRecipe(ReadText)
		r.labels = p.Dictionary
		return r, nil
	case p.Name == "DBPostProcess":
		if cmp.Or(p.BoxType, "quad") != "quad" || cmp.Or(p.ScoreMode, "fast") != "fast" {
			return nil, fmt.Errorf("DBPostProcess has box_type %q and score_mode %q, want quad and fast", p.BoxType, p.ScoreMode)
		}
		r := defaultRecipe(FindText)
		r.text.dilate, r.text.shrinks = p.Dilate, shrinksByDefault(s.Global.ModelName)
		return r, r.setTextRules(p.Threshold, p.BoxThreshold, p.UnclipRatio)
	case p.Name == "TableLabelDecode":
		r := defaultRecipe(Table)
		r.labels, r.cellsOfImage = tableTokens(p.Dictionary, isSet(p.MergeCells, true)), s.Global.ModelName == "SLANet"
		return r, nil
	case p.Topk != nil:
		r := defaultRecipe(Classify)
		r.labels, r.topK = p.Topk.Labels, cmp.Or(max(p.Topk.K, 0), r.topK)
		return r, nil
	case p.Name == "" && len(s.PostProcess.Content) > 0:
		p.Name = s.PostProcess.Content[0].Value
	}
	return nil, fmt.Errorf("the PostProcess step %q is unknown, want CTCLabelDecode, DBPostProcess, TableLabelDecode or Topk", p.Name)
}

// namedStep is an entry in a file's list of steps.
type namedStep struct {
	name   string
	params *yaml.Node
}

// keyed reads entries of the form "NAME: {...}".
func keyed(entries []map[string]yaml.Node) (steps []namedStep) {
	for _, entry := range entries {
		for _, name := range slices.Sorted(maps.Keys(entry)) {
			steps = append(steps, namedStep{name, new(entry[name])})
		}
	}
	return steps
}

// typed reads entries of the form "{type: NAME, ...}".
func typed(entries []yaml.Node) (steps []namedStep) {
	for _, entry := range entries {
		var head struct{ Type string }
		_ = entry.Decode(&head) // a step without a name is reported as unknown
		steps = append(steps, namedStep{head.Type, &entry})
	}
	return steps
}
