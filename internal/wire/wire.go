// Package wire is what the WASI guest and its host say to each other: JSON, with arrays beside it as raw bytes.
// The browser's guest shares only its errors, and is built without the stream, which needs encoding/json.
package wire

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

// Version is the release of the guests and of the npm package. A host takes no guest of another.
const Version = "0.1.0"

// Call is what a request asks for.
type Call string

// The calls. A guest loads one model, and then runs it.
const (
	TellVersion Call = "version"
	Parse       Call = "parse" // the model at Path, among the files in Arrays
	Load        Call = "load"  // the same, and compile it with Options
	Run         Call = "run"   // on the feeds in Arrays
)

// Request is one call. Which of its fields count depends on the call.
type Request struct {
	Call    Call
	Path    string
	Options Options
	Arrays  []Array
}

// Options are those of package sandbox.
type Options struct {
	Passes        []string
	Fetch         []string
	MemoryBudget  int64
	Unoptimized   bool
	CheckNumerics bool
	Precision     core.Precision
}

// Reply answers a request.
type Reply struct {
	Error           *Error
	Version         string
	Inputs, Outputs []Port
	Arrays          []Array
}

// Port is a [core.Port] whose dtype goes by name.
type Port struct {
	Name  string `json:"name"`
	DType string `json:"dtype"`
	Shape []int  `json:"shape"`
}

// FromPorts prepares ports for the wire.
func FromPorts(ports []core.Port) []Port {
	all := make([]Port, len(ports))
	for i, p := range ports {
		all[i] = Port{p.Name, p.DType.String(), append([]int{}, p.Shape...)}
	}
	return all
}

// ToPorts undoes FromPorts.
func ToPorts(ports []Port) []core.Port {
	all := make([]core.Port, len(ports))
	for i, p := range ports {
		dtype, _ := tensor.ParseDType(p.DType) // a dtype that could not be inferred stays undefined
		all[i] = core.Port{Name: p.Name, DType: dtype, Shape: slices.Clone(p.Shape)}
	}
	return all
}

// Array is a named tensor, or a file.
type Array struct {
	Port
	LoD  [][]int `json:"lod,omitempty"`
	Data []byte  `json:"-"`
}

// FromTensor shares the tensor's memory.
func FromTensor(name string, t *tensor.Tensor) Array {
	return Array{Port{name, t.DType().String(), append([]int{}, t.Shape()...)}, t.LoD(), t.Bytes()}
}

// FromFile shares the file's memory.
func FromFile(name string, data []byte) Array { return FromTensor(name, tensor.Vector(data...)) }

// Tensor shares the array's memory.
func (a Array) Tensor() (*tensor.Tensor, error) {
	dtype, err := tensor.ParseDType(a.DType)
	if err != nil {
		return nil, err
	}
	t, err := tensor.FromBytes(dtype, a.Data, a.Shape...)
	if err != nil || len(a.LoD) == 0 {
		return t, err
	}
	return t.WithLoD(a.LoD...)
}

// Error is an error whose category survives the crossing.
type Error struct {
	Message string `json:"message"`
	Code    string `json:"code,omitempty"`
}

var categories = map[string]error{
	"input": core.ErrInput, "unsupported": core.ErrUnsupported, "not-finite": core.ErrNotFinite, "out-of-memory": core.ErrOutOfMemory,
	"over-budget": core.ErrOverBudget, "closed": core.ErrClosed, "not-found": fs.ErrNotExist, "timeout": context.DeadlineExceeded,
	"internal": core.ErrInternal,
}

// FromError prepares an error for the wire.
func FromError(err error) *Error {
	for _, code := range slices.Sorted(maps.Keys(categories)) {
		if errors.Is(err, categories[code]) {
			return &Error{err.Error(), code}
		}
	}
	return &Error{Message: err.Error()}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return categories[e.Code] }
