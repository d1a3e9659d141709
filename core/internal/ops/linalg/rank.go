package linalg

import (
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var matrixRank = declare.Op{
	Signature: "matrix_rank(Tensor x, float tol = 0, bool use_default_tol = true, bool hermitian = false) -> out",
	Legacy:    []declare.Legacy{{Type: "matrix_rank", Export: exportMatrixRank, Import: importMatrixRank}},
	InferMeta: inferRank,
	Kernels:   onAnyMatrices(func(c *op.Call) error { return rankByDefaultOr(c, tensor.Scalar(c.Float("tol"))) }),
}

var matrixRankTol = declare.Op{
	Signature: "matrix_rank_tol(Tensor x, Tensor atol, bool use_default_tol = true, bool hermitian = false) -> out",
	Legacy:    []declare.Legacy{{Type: "matrix_rank", WriteOnly: true, Names: op.Names{"atol": "TolTensor"}, Export: exportMatrixRank}},
	InferMeta: inferRank,
	Kernels:   onAnyMatrices(func(c *op.Call) error { return rankByDefaultOr(c, c.Tensor("atol")) }),
}

var matrixRankAtolRtol = declare.Op{
	Signature: "matrix_rank_atol_rtol(Tensor x, Tensor atol, Tensor? rtol, bool hermitian = false) -> out",
	InferMeta: inferRank,
	Kernels: onAnyMatrices(func(c *op.Call) error {
		absolute := perRank(c, c.Tensor("atol"))
		if c.Has("rtol") {
			return countRanks(c, absolute, perRank(c, c.Tensor("rtol")))
		}
		relative := make([]float64, len(absolute))
		for i, tolerance := range absolute {
			if tolerance == 0 {
				relative[i] = defaultTolerance(c)
			}
		}
		return countRanks(c, absolute, relative)
	}),
}

// importMatrixRank narrows the result, which Paddle 2.6 gives as int32.
func importMatrixRank(m *legacy.Import) {
	name, tolerance := "matrix_rank", m.Args["tol"]
	if given := m.Input("TolTensor"); given != nil {
		name, tolerance = "matrix_rank_tol", given
	}
	rank := m.B.Value(name, m.Args["x"], tolerance, m.Args["use_default_tol"], m.Args["hermitian"])
	m.SetOutput("Out", m.B.Value("cast", rank, tensor.Int32))
}

// inferRank broadcasts the stack with the tolerances, which are the other operands.
func inferRank(m *op.Meta) error {
	want := wantMatrices
	if m.Bool("hermitian") {
		want = wantSquare
	}
	x, err := want(m, "x")
	if err != nil {
		return err
	}
	shapes := []tensor.Shape{x.batch}
	for _, p := range m.Schema.Params[1:] {
		shapes = append(shapes, m.Shape(p.Name))
	}
	shape, err := infermeta.Broadcast(shapes...)
	m.Set("out", tensor.Int64, shape)
	return err
}

// defaultTolerance is the rounding error that a singular value may have, relative to the largest.
func defaultTolerance(c *op.Call) float64 {
	x, spacing := splitStack(c.Shape("x")), singleEpsilon
	if infermeta.RealOf(c.DType("x")) == tensor.Float64 {
		spacing = epsilon
	}
	return spacing * float64(max(x.rows, x.columns))
}

// perRank repeats a tolerance for each element of the result.
func perRank(c *op.Call, tolerance *tensor.Tensor) []float64 {
	values, offsets := tensor.Values[float64](tolerance), strided.Over(tolerance.Shape()).Broadcast(c.ResultType("out").Shape).Offsets()
	repeated := make([]float64, len(offsets))
	for i, offset := range offsets {
		repeated[i] = values[offset]
	}
	return repeated
}

func rankByDefaultOr(c *op.Call, absolute *tensor.Tensor) error {
	relative := 0.0
	if c.Bool("use_default_tol") {
		relative = defaultTolerance(c)
	}
	return countRanks(c, perRank(c, absolute), perRank(c, tensor.Scalar(relative)))
}

// countRanks counts the singular values above both tolerances.
func countRanks(c *op.Call, absolute, relative []float64) error {
	out, valuesOf := op.Out[int64](c, "out"), spectra[complex128]
	if dtype := c.DType("x"); dtype == tensor.Float64 {
		valuesOf = spectra[float64]
	} else if tensor.Floats.Has(dtype) {
		valuesOf = spectra[float32]
	}
	all, err := valuesOf(c)
	if err != nil || len(out) == 0 {
		return err
	}
	for i, at := range strided.Over(splitStack(c.Shape("x")).batch).Broadcast(c.ResultType("out").Shape).Offsets() {
		values := all[at]
		for _, value := range values {
			if value > max(absolute[i], relative[i]*values[0]) {
				out[i]++
			}
		}
	}
	return nil
}

// spectra returns the singular values of each matrix.
func spectra[T scalar](c *op.Call) ([][]float64, error) {
	all, hermitian := memory.Make[[]float64](splitStack(c.Shape("x")).batch.Len()), c.Bool("hermitian")
	return all, eachMatrix(c, func(_ *workspace[T], i int, x dense[T]) error {
		if hermitian {
			x = mirrorLower(x)
		}
		all[i] = singularValues(c, x)
		return nil
	})
}

// exportMatrixRank widens the int32 that Paddle 2.6.2 gives.
func exportMatrixRank(in *op.Args, m *legacy.Export) {
	if !m.Nested {
		m.Replace(m.B.Value("cast", m.B.Insert(ir.Mapping{}.Clone(in.Op)).Result(0), tensor.Int64))
	}
}
