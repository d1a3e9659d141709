package main

import (
	"io/fs"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/pir/pir/native/hub"
)

// downloader is a command with a MODEL. Before it runs, a model on the hub becomes a folder in the cache.
type downloader interface {
	download(c *console) error
}

func (m *modelArg) download(c *console) error { return c.download(&m.Model) }

func (c *console) download(models ...*string) error {
	for _, model := range models {
		var bar *progressbar.ProgressBar
		folder, err := hub.Fetch(c.ctx, *model, hub.Options{Progress: func(done, total int64) {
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

// progressBar returns a bar that shows only on a terminal, and only if there is more than one thing to count.
func (c *console) progressBar(total int64, options ...progressbar.Option) *progressbar.ProgressBar {
	terminal := false
	if file, ok := c.log.(*os.File); ok {
		info, err := file.Stat()
		terminal = err == nil && info.Mode()&fs.ModeCharDevice != 0
	}
	if !terminal || total < 2 {
		return progressbar.DefaultSilent(total)
	}
	return progressbar.NewOptions64(total, append(options, progressbar.OptionSetWriter(c.log), progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(20*time.Millisecond), progressbar.OptionSetRenderBlankState(true))...)
}
