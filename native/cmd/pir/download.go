package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"

	"github.com/schollz/progressbar/v3"

	"github.com/pir/pir/native/hub"
)

// officialName matches the families of Paddle's published models, as its own tools name them.
var officialName = regexp.MustCompile(`^(PaddlePaddle/)?([a-z_]+_|Mask-|Cascade-)?` +
	`(PP-[A-Z]|PicoDet|RT-DETR|SLANe[tX]|UVDoc|ResNet\d|MobileNetV\d|ConvNeXt|SwinTransformer|YOLO|(Faster|Mask)RCNN|SegFormer|Deeplabv3|OCRNet|BlazeFace|RepSVTR|SVTRv2)[\w-]*$`)

func (m *modelArg) download(c *console) error { return c.download(&m.Model) }

// download puts a folder in the cache in the place of each model that is on the hub.
func (c *console) download(models ...*string) error {
	for _, model := range models {
		if _, err := os.Lstat(*model); errors.Is(err, fs.ErrNotExist) && officialName.MatchString(*model) {
			return fmt.Errorf("%s: no such file or folder; for the official model of that name, write %s%s", *model, officialModels, path.Base(*model))
		}
		var bar *progressbar.ProgressBar
		warn := func(err error) { c.logf("%v\n", err) }
		folder, err := hub.Fetch(c.ctx, *model, hub.Options{Warn: warn, Progress: func(done, total int64) {
			if bar == nil {
				c.logf("downloading %s (%.1f MB)\n", *model, float64(total)/1e6)
				bar = c.progressBar(total, progressbar.OptionShowBytes(true))
			}
			_ = bar.Set64(done)
		}})
		if bar != nil {
			_ = bar.Clear()
		}
		if err != nil {
			return err
		}
		*model = folder
	}
	return nil
}
