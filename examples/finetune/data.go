package main

import (
	"bytes"
	"fmt"
	"image"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/image/draw"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/train"
	"github.com/pir/pir/core/vision"
)

// The names by which PaddleOCR finds a model in its folder.
const (
	graphName    = "inference.json"
	settingsName = "inference.yml"
)

// Lines are padded to at least minWidth, as they are when the model reads them, and squeezed to at most maxWidth.
// Widths go up in steps, since each new one costs a plan.
const minWidth, maxWidth, widthStep = 320, 3200, 64

type recognizer struct {
	model    *core.Model
	settings []byte
	input    core.Port
	// classes gives the number of each character. The blank is 0.
	classes map[string]int32
}

func loadRecognizer(folder string) (*recognizer, error) {
	model, err := core.Load(folder)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(filepath.Dir(model.GraphFile), settingsName)
	settings, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var parsed struct {
		PostProcess struct {
			Characters []string `yaml:"character_dict"`
		} `yaml:"PostProcess"`
	}
	if err := yaml.Unmarshal(settings, &parsed); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	inputs := model.Inputs()
	if len(parsed.PostProcess.Characters) == 0 || len(inputs) != 1 || len(inputs[0].Shape) != 4 || inputs[0].Shape[2] < 1 {
		return nil, fmt.Errorf("%s is not a text recognizer: want a character_dict, and one input of a fixed height", folder)
	}
	r := &recognizer{model, settings, inputs[0], map[string]int32{}}
	for i, character := range append(parsed.PostProcess.Characters, " ") {
		r.classes[character] = int32(i + 1)
	}
	return r, nil
}

type sample struct {
	path, text string
	classes    []int32
}

// readLabels leaves out, with a warning, the lines that the model has no way to spell.
func (r *recognizer) readLabels(path, images string, progress *log.Logger) ([]sample, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var samples []sample
	for i, line := range strings.Split(strings.TrimPrefix(string(data), "\uFEFF"), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		name, text, found := strings.Cut(strings.TrimRight(line, "\r"), "\t")
		if !found || !utf8.ValidString(line) {
			return nil, fmt.Errorf("%s:%d: want the path of an image, a tab and its text, in UTF-8", path, i+1)
		}
		s := sample{path: filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")), text: strings.TrimSpace(text)}
		if !filepath.IsAbs(s.path) {
			s.path = filepath.Join(images, s.path)
		}
		if _, err := os.Stat(s.path); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		for _, character := range s.text {
			s.classes = append(s.classes, r.classes[string(character)])
		}
		if at := slices.Index(s.classes, 0); at >= 0 {
			progress.Printf("%s:%d: left out, since the model's dictionary lacks %q", path, i+1, []rune(s.text)[at])
		} else if s.text != "" {
			samples = append(samples, s)
		}
	}
	if len(samples) < 2 {
		return nil, fmt.Errorf("%s has %d usable lines, want at least 2, and some hundreds for a good result", path, len(samples))
	}
	return samples, nil
}

func (s sample) image() (image.Image, error) {
	data, err := os.ReadFile(s.path)
	if err != nil {
		return nil, err
	}
	img, err := vision.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	return img, nil
}

// scaled returns the image at a height, on white.
func (s sample) scaled(height int) (*image.RGBA, error) {
	img, err := s.image()
	if err != nil {
		return nil, err
	}
	size := img.Bounds().Size()
	line := image.NewRGBA(image.Rect(0, 0, min((size.X*height+size.Y-1)/size.Y, maxWidth), height))
	draw.Draw(line, line.Rect, image.White, image.Point{}, draw.Src)
	draw.ApproxBiLinear.Scale(line, line.Rect, img, img.Bounds(), draw.Over, nil)
	return line, nil
}

// batch returns the inputs of a step. As in PaddleOCR, pixels are BGR from -1 to 1, and the padding is 0.
func (r *recognizer) batch(samples []sample) (map[string]*tensor.Tensor, error) {
	lines, lengths := make([]*image.RGBA, len(samples)), make([]int64, len(samples))
	height, width := r.input.Shape[2], minWidth
	for i, s := range samples {
		var err error
		if lines[i], err = s.scaled(height); err != nil {
			return nil, err
		}
		width, lengths[i] = max(width, (lines[i].Rect.Dx()+widthStep-1)/widthStep*widthStep), int64(len(s.classes))
	}
	longest := int(slices.Max(lengths))
	pixels, labels := make([]float32, len(samples)*3*height*width), make([]int32, len(samples)*longest)
	for i, line := range lines {
		copy(labels[i*longest:], samples[i].classes)
		for y := range height {
			for x := range line.Rect.Dx() {
				c := line.RGBAAt(x, y)
				for channel, value := range [3]uint8{c.B, c.G, c.R} {
					pixels[((i*3+channel)*height+y)*width+x] = float32(value)/127.5 - 1
				}
			}
		}
	}
	return map[string]*tensor.Tensor{
		r.input.Name:       tensor.Must(tensor.New(pixels, len(samples), 3, height, width)),
		train.Labels:       tensor.Must(tensor.New(labels, len(samples), longest)),
		train.LabelLengths: tensor.Vector(lengths...),
	}, nil
}
