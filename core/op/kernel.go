package op

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Backend is where a kernel works.
type Backend uint8

// The backends.
const (
	// Host kernels are Go functions over tensors.
	Host Backend = 1 << iota
	// Device kernels lower the op to steps, which the CPU or a GPU runs.
	Device
	// AnyBackend selects both.
	AnyBackend = Host | Device
)

func (b Backend) String() string {
	return map[Backend]string{Host: "host", Device: "device", AnyBackend: "any backend"}[b]
}

// Layout is where the channels of an image lie, as an op's data_format or data_layout says.
type Layout uint8

// The layouts.
const (
	AnyLayout Layout = iota
	ChannelsFirst
	ChannelsLast
)

func (l Layout) String() string {
	return map[Layout]string{AnyLayout: "any layout", ChannelsFirst: "channels first", ChannelsLast: "channels last"}[l]
}

// Kernel computes an op for some dtypes. It is made by [OnHost]; only built-in ops have device kernels.
type Kernel struct {
	Backend Backend
	Layout  Layout
	DTypes  tensor.DTypes
	// Lowering is what turns the op into steps, if the backend is Device.
	Lowering any

	host func(*Call) error
}

// OnHost returns a kernel that runs as Go code.
func OnHost(dtypes tensor.DTypes, run func(c *Call) error) Kernel {
	return Kernel{Backend: Host, DTypes: dtypes, host: run}
}

// For returns the kernel limited to one layout.
func (k Kernel) For(layout Layout) Kernel {
	k.Layout = layout
	return k
}

func (k Kernel) String() string { return fmt.Sprintf("%v, %v: %v", k.Backend, k.Layout, k.DTypes) }

// ErrNoKernel is the error for an op that has no kernel for its backend, layout and dtype.
var ErrNoKernel = errors.New("no kernel")

// Kernels returns the kernels that match these arguments and result types, in order.
// If there is none, the error lists those that are registered.
func (a *Args) Kernels(backend Backend, results []ir.Type) ([]Kernel, error) {
	layout, dtype := a.Layout(), a.keyDType(results)
	var matches []Kernel
	for _, k := range a.Schema.Kernels {
		fits := k.DTypes.Has(dtype) || dtype == tensor.Undefined
		if fits && k.Backend&backend != 0 && (k.Layout == AnyLayout || k.Layout == layout) {
			matches = append(matches, k)
		}
	}
	if len(matches) > 0 {
		return matches, nil
	}
	registered := []string{"none"}
	for i, k := range a.Schema.Kernels {
		registered = append(registered[:i], "("+k.String()+")")
	}
	return nil, fmt.Errorf("%w for (%v, %v: %v); registered: %s", ErrNoKernel, backend, layout, dtype, strings.Join(registered, ", "))
}

// Layout returns the layout that the op's data_format or data_layout names, if it has either.
func (a *Args) Layout() Layout {
	for _, name := range [...]string{"data_format", "data_layout"} {
		p := a.Schema.Param(name)
		if p == nil {
			continue
		}
		format, given := a.Op.Attrs[name].(ir.String)
		if !given {
			format, _ = p.Default.(ir.String)
		}
		if len(format) > 2 && strings.HasSuffix(string(format), "C") {
			return ChannelsLast
		}
		return ChannelsFirst
	}
	return AnyLayout
}

func (a *Args) keyDType(results []ir.Type) tensor.DType {
	s := a.Schema
	var key ir.Type
	switch p := s.Param(s.KernelKey); {
	case p != nil:
		key = a.typeAt(p.Operand)
	case s.KernelKey == "" && s.operands > 0 && s.Params[0].Role < Mutable && a.typeAt(0).Kind != ir.Absent:
		key = a.typeAt(0)
	case len(results) > 0:
		key = results[max(s.ResultIndex(s.KernelKey), 0)]
	}
	if len(key.Items) > 0 {
		return key.Items[0].DType
	}
	return key.DType
}
