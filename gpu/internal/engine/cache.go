package engine

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/files"
)

// maxPipelineBytes bounds a cache, which grows with each new model. Past it the pipelines are dropped.
const maxPipelineBytes = 64 << 20

// A cache is the file that keeps what was learnt of one device. It holds a checksum, and then the record.
type cache struct {
	path string
	// driver goes into the checksum, so that the file of another driver is as good as damaged, and is replaced.
	driver string
	record
}

type record struct {
	// Tiles is nil until they are timed.
	Tiles []shader.RatedTile
	// Pipelines is the driver's own cache.
	Pipelines []byte
}

// readCache returns the cache of an adapter in a folder. Its record is empty unless the file is sound.
func readCache(folder string, a vk.Adapter) *cache {
	device := sha256.Sum256(fmt.Appendln(nil, a.Name, a.Model, a.MaxThreads, a.MaxShared, shader.Digest()))
	c := &cache{path: filepath.Join(folder, fmt.Sprintf("%x", device[:8])), driver: fmt.Sprintln(device, a.Driver)}
	if info, err := os.Stat(c.path); err != nil || !info.Mode().IsRegular() || info.Size() > 2*maxPipelineBytes {
		return c
	}
	contents, err := os.ReadFile(c.path)
	if err != nil || len(contents) < sha256.Size {
		return c
	}
	sum, encoded := contents[:sha256.Size], contents[sha256.Size:]
	if !bytes.Equal(sum, c.checksum(encoded)) || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&c.record) != nil {
		c.record = record{}
	}
	return c
}

func (c *cache) checksum(encoded []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(c.driver))
	hash.Write(encoded)
	return hash.Sum(nil)
}

func (c *cache) write() error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(c.record); err != nil {
		return err
	}
	return files.WriteAtomic(files.Output{Path: c.path, Write: func(w io.Writer) error {
		_, err := w.Write(append(c.checksum(encoded.Bytes()), encoded.Bytes()...))
		return err
	}})
}

// Start readies an engine that nobody uses yet: it checks the device, and takes its tiles and pipelines from the cache
// in a folder. Tiles that are not there are timed, unless they could not be kept. With no folder there is no cache.
func (e *Engine) Start(ctx context.Context, folder string) error {
	if folder != "" {
		if c := readCache(folder, e.adapter); e.device.KeepPipelines(c.Pipelines) == nil || e.device.KeepPipelines(nil) == nil {
			e.cache = c
		}
	}
	if e.cache == nil {
		return e.Check(ctx)
	}
	if e.cache.Tiles != nil {
		e.target.Tiles = e.cache.Tiles
	}
	if err := e.Check(ctx); err != nil {
		_ = os.Remove(e.cache.path) // in case it is the cause
		e.cache = nil
		return err
	}
	if keepable := e.cache.Tiles == nil && e.cache.write() == nil; !keepable {
		return nil
	}
	tiles, err := e.tune(ctx, tuningTime)
	if err != nil {
		if errors.Is(err, vk.ErrOutOfMemory) { // the default tiles serve until there is room
			return nil
		}
		return fmt.Errorf("timing tile sizes: %w", err)
	}
	e.target.Tiles, e.cache.Tiles = tiles, tiles
	_ = e.cache.write() // they serve this process all the same
	return nil
}

// saveCache writes the driver's pipelines, if they have changed.
func (e *Engine) saveCache() error {
	if e.cache == nil {
		return nil
	}
	pipelines, err := e.device.KeptPipelines()
	if err != nil || bytes.Equal(pipelines, e.cache.Pipelines) {
		return err
	}
	if e.cache.Pipelines = pipelines; len(pipelines) > maxPipelineBytes {
		e.cache.Pipelines = nil
	}
	return e.cache.write()
}
