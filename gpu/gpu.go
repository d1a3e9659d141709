// Package gpu runs models on any vendor's GPU, through Vulkan. It loads the system's Vulkan library at run time
// and needs no cgo; the build tag nogpu leaves that out.
//
//	device, err := gpu.Open(gpu.Options{})
//	...
//	defer device.Close()
//	session, err := core.NewSession(model, core.Options{Device: device})
package gpu

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/pir/pir/gpu/internal/engine"
	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/hidden"
)

// Categories of error, for errors.Is.
var (
	// ErrOutOfMemory is work that the GPU has no room for. Smaller work may still succeed.
	ErrOutOfMemory error = vk.ErrOutOfMemory
	// ErrLost is a GPU that was reset or removed. All later work fails too: close the device, and open another.
	ErrLost error = vk.ErrLost
)

// Info describes a GPU.
type Info struct {
	// Name is the one that its driver gives.
	Name string
	// Kind is discrete, integrated, virtual, other or software.
	Kind string
}

// String returns the name, with the kind in brackets.
func (i Info) String() string { return fmt.Sprintf("%s (%s)", i.Name, i.Kind) }

func infoOf(adapter vk.Adapter) Info { return Info{Name: adapter.Name, Kind: adapter.Kind} }

// List returns the GPUs, discrete ones first and software ones last. If there is none, the error says what to install.
func List() ([]Info, error) {
	instance, err := vk.NewInstance(false)
	if err != nil {
		return nil, err
	}
	adapters, err := instance.Adapters()
	var infos []Info
	for _, adapter := range adapters {
		infos = append(infos, infoOf(adapter))
	}
	return infos, errors.Join(err, instance.Close())
}

// Options say which GPU to open. The zero value takes the first of [List].
type Options struct {
	// Choice is a position in [List], from 0, or else a part of a GPU's name in any case.
	Choice string
	// Validate turns on Vulkan's validation layer, which must be installed. Its messages become errors.
	Validate bool
	// NoCache leaves the disk alone: tile sizes are not timed, and compiled pipelines are not kept.
	// Otherwise both are kept in the folder vulkan of PIR_CACHE, or else of pir in [os.UserCacheDir].
	NoCache bool
}

// Device is an open GPU, for core.Options.Device. Any number of sessions may share it; their runs take turns.
type Device struct {
	info   Info
	engine *engine.Engine
	hardware
}

type hardware = hidden.Part[driver.Device]

// Open opens a GPU, which the caller must close. If there is none, the error says what to install.
// It first runs a few small steps, and refuses a device that answers wrongly. The first time that it meets
// a device and driver, it also spends a few seconds on finding the fastest tile sizes.
func Open(options Options) (*Device, error) {
	instance, err := vk.NewInstance(options.Validate)
	if err != nil {
		return nil, err
	}
	adapter, err := choose(instance, options.Choice)
	if err != nil {
		return nil, errors.Join(err, instance.Close())
	}
	if os.Getenv("PIR_GPU") == "portable" {
		adapter = adapter.Portable()
	}
	opened, err := engine.Open(instance, adapter)
	if err != nil {
		return nil, errors.Join(err, instance.Close())
	}
	var folder string
	if !options.NoCache {
		folder, _ = files.InCache("vulkan") // with no such folder there is no cache
	}
	if err := opened.Start(context.Background(), folder); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", adapter.Name, err), opened.Close())
	}
	device := &Device{info: infoOf(adapter), engine: opened}
	*hidden.Of(&device.hardware) = opened
	return device, nil
}

func choose(instance *vk.Instance, choice string) (vk.Adapter, error) {
	adapters, err := instance.Adapters()
	if err != nil {
		return vk.Adapter{}, err
	}
	if position, err := strconv.Atoi(choice); err == nil && position >= 0 && position < len(adapters) {
		return adapters[position], nil
	}
	var known []string
	for i, adapter := range adapters {
		// One digit is always a position, since most names have digits.
		if len(choice) != 1 && strings.Contains(strings.ToLower(adapter.Name), strings.ToLower(choice)) {
			return adapter, nil
		}
		known = append(known, fmt.Sprintf("%d: %v", i, infoOf(adapter)))
	}
	return vk.Adapter{}, fmt.Errorf("no GPU matches %q, want one of %s", choice, strings.Join(known, "; "))
}

// Info describes the GPU.
func (d *Device) Info() Info { return d.info }

// Describe returns lines for a bug report: the GPU's driver, its limits and the tile sizes in use. Their form may change.
func (d *Device) Describe() []string { return d.engine.Describe() }

// Close waits for the work in progress, and frees everything on the GPU. Later runs that need it fail.
func (d *Device) Close() error { return d.engine.Close() }
