package vision

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pir/pir/core/vision/internal/raster"
)

// params holds the parameters of any step. A side that is not given is 0.
type params struct {
	ImgMode string `yaml:"img_mode"`
	ToRGB   *bool  `yaml:"to_rgb"`
	ToBGR   bool   `yaml:"to_bgr"`

	Mean     numbers  `yaml:"mean"`
	Std      numbers  `yaml:"std"`
	Scale    fraction `yaml:"scale"`
	IsScale  *bool    `yaml:"is_scale"`
	NormType string   `yaml:"norm_type"`

	ImageShape   sides  `yaml:"image_shape"`
	TargetSize   sides  `yaml:"target_size"`
	Size         sides  `yaml:"size"`
	KeepRatio    *bool  `yaml:"keep_ratio"`
	LimitType    string `yaml:"limit_type"`
	LimitSideLen side   `yaml:"limit_side_len"`
	ResizeLong   side   `yaml:"resize_long"`
	ResizeShort  side   `yaml:"resize_short"`
	LongSize     side   `yaml:"long_size"`
	ShortSize    side   `yaml:"short_size"`
	MinLong      side   `yaml:"min_long"`
	MaxLong      side   `yaml:"max_long"`
	MaxLen       side   `yaml:"max_len"`
	MaxSize      side   `yaml:"max_size"`
	Stride       side   `yaml:"stride"`
	SizeDivisor  side   `yaml:"size_divisor"`

	Interp        string `yaml:"interp"`
	Interpolation string `yaml:"interpolation"`
	Backend       string `yaml:"backend"`

	FillValue    numbers `yaml:"fill_value"`
	PaddingValue numbers `yaml:"im_padding_value"`
}

// numbers is a list, or one number.
type numbers []float64

func (n *numbers) UnmarshalYAML(node *yaml.Node) error {
	return asList(node).Decode((*[]float64)(n))
}

// sides is a list, or one number.
type sides []int

func (s *sides) UnmarshalYAML(node *yaml.Node) error {
	if err := asList(node).Decode((*[]int)(s)); err != nil {
		return err
	}
	return checkSides(*s...)
}

// pair returns the two sides, or the only one twice.
func (s sides) pair() (first, second int, err error) {
	if len(s) != 1 && len(s) != 2 {
		return 0, 0, fmt.Errorf("the size is %v, want 1 number or 2", s)
	}
	return s[0], s[len(s)-1], nil
}

func asList(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.ScalarNode {
		return &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{node}}
	}
	return node
}

// side is a length. Paddle's files turn one off with 0 or -1.
type side int

func (s *side) UnmarshalYAML(node *yaml.Node) error {
	var length int
	if err := node.Decode(&length); err != nil || length <= 0 {
		return err
	}
	*s = side(length)
	return checkSides(length)
}

// fraction is a number, or a quotient such as 1./255., which Paddle's toolkits hand to Python's eval.
type fraction float64

func (f *fraction) UnmarshalYAML(node *yaml.Node) error {
	above, below, divided := strings.Cut(node.Value, "/")
	if !divided {
		below = "1"
	}
	a, errAbove := strconv.ParseFloat(strings.TrimSpace(above), 64)
	b, errBelow := strconv.ParseFloat(strings.TrimSpace(below), 64)
	if errAbove != nil || errBelow != nil || a == 0 {
		return fmt.Errorf("the scale is %q, want a number or a quotient such as 1/255", node.Value)
	}
	*f = fraction(a / b)
	return nil
}

// filters holds OpenCV's numbers and the toolkits' names.
var filters = map[string]raster.Filter{
	"0": raster.Nearest, "nearest": raster.Nearest,
	"1": raster.Linear, "linear": raster.Linear, "bilinear": raster.Linear, "": raster.Linear,
	"2": raster.Cubic, "cubic": raster.Cubic, "bicubic": raster.Cubic,
	"3": raster.Area, "area": raster.Area,
	"4": raster.Lanczos, "lanczos": raster.Lanczos, "lanczos4": raster.Lanczos,
}

func (p *params) filter() (raster.Filter, error) {
	name := p.Interp + p.Interpolation
	filter, known := filters[strings.ToLower(name)]
	if strings.EqualFold(p.Backend, "pil") && known {
		filter, known = map[raster.Filter]raster.Filter{raster.Linear: raster.PillowLinear, raster.Cubic: raster.PillowCubic}[filter]
	}
	if !known {
		return 0, fmt.Errorf("the interpolation %q is unknown", strings.TrimSpace(p.Backend+" "+name))
	}
	return filter, nil
}

func isSet(flag *bool, otherwise bool) bool {
	if flag == nil {
		return otherwise
	}
	return *flag
}
