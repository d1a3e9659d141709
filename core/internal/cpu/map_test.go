package cpu

import (
	"bytes"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// exactOpcodes are rounded correctly, so a whole expression of them has one right answer.
var exactOpcodes = map[driver.Opcode]func(a, b, c float64) float64{
	driver.Neg:    func(a, _, _ float64) float64 { return -a },
	driver.Abs:    func(a, _, _ float64) float64 { return math.Abs(a) },
	driver.Sqrt:   func(a, _, _ float64) float64 { return math.Sqrt(a) },
	driver.Floor:  func(a, _, _ float64) float64 { return math.Floor(a) },
	driver.Add:    func(a, b, _ float64) float64 { return a + b },
	driver.Sub:    func(a, b, _ float64) float64 { return a - b },
	driver.Mul:    func(a, b, _ float64) float64 { return a * b },
	driver.Div:    func(a, b, _ float64) float64 { return a / b },
	driver.Max:    func(a, b, _ float64) float64 { return max(a, b) },
	driver.Min:    func(a, b, _ float64) float64 { return min(a, b) },
	driver.Less:   func(a, b, _ float64) float64 { return either(a < b, 1, 0) },
	driver.Equal:  func(a, b, _ float64) float64 { return either(a == b, 1, 0) },
	driver.Select: func(a, b, c float64) float64 { return either(a != 0, b, c) },
}

func either(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}

func drawExpr(t *rapid.T, inputs int) driver.Expr {
	opcodes := rapid.SampledFrom([]driver.Opcode{
		driver.Add, driver.Mul, driver.Constant, driver.Sub, driver.Add, driver.Mul, driver.Constant, driver.Div, driver.Neg,
		driver.Abs, driver.Sqrt, driver.Floor, driver.Max, driver.Min, driver.Less, driver.Equal, driver.Select,
	})
	var expr driver.Expr
	expr.Constant(0.75)
	for i := range inputs {
		expr.Input(i)
	}
	operand := func() driver.Term { return driver.Term(len(expr) - rapid.IntRange(1, len(expr)).Draw(t, "back")) }
	for range rapid.IntRange(0, 12).Draw(t, "length") {
		if opcode := opcodes.Draw(t, "opcode"); opcode == driver.Constant {
			expr.Constant(float64(len(expr)) - 5.5)
		} else {
			expr.Apply(opcode, operand(), operand(), operand())
		}
	}
	return expr
}

func (r *rig) naiveMap(step *driver.Map) []float64 {
	want, terms := r.values(step.Out.Buffer), make([]float64, len(step.Expr))
	var inputs [][]float64
	for _, view := range step.Inputs {
		inputs = append(inputs, r.values(view.Buffer))
	}
	for element := range step.Shape.Len() {
		for i, in := range step.Expr {
			switch in.Opcode {
			case driver.Input:
				terms[i] = inputs[in.Index][batchOffset(step.Inputs[in.Index], step.Shape, element)]
			case driver.Constant:
				terms[i] = in.Value
			default:
				terms[i] = exactOpcodes[in.Opcode](terms[in.A], terms[in.B], terms[in.C])
			}
			if r.dtype == tensor.Float32 {
				terms[i] = float64(float32(terms[i]))
			}
		}
		want[batchOffset(step.Out, step.Shape, element)] = terms[len(terms)-1]
	}
	return want
}

func TestMapFollowsItsExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRig(t, tensor.Float32, tensor.Float64)
		step := &driver.Map{DType: r.dtype, Shape: drawShape(t, rapid.IntRange(0, 4).Draw(t, "rank"), 40000)}
		for range rapid.IntRange(0, 3).Draw(t, "inputs") {
			step.Inputs = append(step.Inputs, r.drawView(t, step.Shape, true))
		}
		step.Expr, step.Out = drawExpr(t, len(step.Inputs)), r.drawView(t, step.Shape, false)
		want := r.naiveMap(step)
		r.run(t, step)
		r.expect(t, step.Out.Buffer, want, 0)
	})
}

func TestMapKnowsEveryFunction(t *testing.T) {
	activation := func(kind driver.ActivationKind) driver.Instruction {
		return driver.Instruction{Opcode: driver.Activate, Activation: driver.Activation{Kind: kind, Alpha: 0.25, Beta: 0.5}}
	}
	nan := math.NaN()
	for in, want := range map[driver.Instruction][]float64{
		{Opcode: driver.Exp}:           {1 / math.E, math.E, nan},
		{Opcode: driver.Log}:           {nan, 0, nan},
		{Opcode: driver.Erf}:           {-0.8427008, 0.8427008, nan},
		activation(driver.Identity):    {-1, 1, nan},
		activation(driver.Relu):        {0, 1, 0},
		activation(driver.Clip):        {0.25, 0.5, nan},
		activation(driver.LeakyRelu):   {-0.25, 1, nan},
		activation(driver.HardSigmoid): {0.25, 0.75, nan},
		activation(driver.HardSwish):   {-0.25, 0.75, nan},
		activation(driver.Sigmoid):     {0.2689414, 0.7310586, nan},
		activation(driver.Swish):       {-0.2689414, 0.7310586, nan},
		activation(driver.Tanh):        {-0.7615942, 0.7615942, nan},
		activation(driver.Gelu):        {-0.1586553, 0.8413447, nan},
		activation(driver.GeluTanh):    {-0.1588080, 0.8411920, nan},
	} {
		r, shape := newRig(tensor.Float32, 0), tensor.Shape{3}
		step := &driver.Map{
			DType: r.dtype, Shape: shape, Expr: driver.Expr{{Opcode: driver.Input}, in},
			Inputs: []driver.View{driver.Dense(r.of(-1, 1, nan), shape)}, Out: driver.Dense(r.noise(3), shape),
		}
		r.run(t, step)
		r.expect(t, step.Out.Buffer, want, 0)
	}
}

func TestMapRefusesBadExpressions(t *testing.T) {
	for message, expr := range map[string]driver.Expr{
		"is empty":            nil,
		"want an earlier one": {{Opcode: driver.Neg}},
		"there is no input 2": {{Opcode: driver.Input, Index: 2}},
		"unknown opcode":      {{Opcode: driver.Constant}, {Opcode: 99}},
	} {
		_, err := new(Backend).Prepare(&driver.Map{DType: tensor.Float32, Expr: expr}, nil)
		require.ErrorContains(t, err, message)
	}
}

func TestCopyMovesWhatItAddresses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRig(t, tensor.Float32, tensor.Int32, tensor.Int8, tensor.Float16, tensor.Int64, tensor.Complex128)
		step := &driver.Copy{DType: r.dtype, Shape: drawShape(t, rapid.IntRange(0, 5).Draw(t, "rank"), 40000)}
		step.From, step.To = r.drawView(t, step.Shape, true), r.drawView(t, step.Shape, false)
		from, to, size := r.tensors[step.From.Buffer].Bytes(), r.tensors[step.To.Buffer].Bytes(), r.dtype.Size()
		want := bytes.Clone(to)
		for element := range step.Shape.Len() {
			copy(want[batchOffset(step.To, step.Shape, element)*size:][:size], from[batchOffset(step.From, step.Shape, element)*size:])
		}
		r.run(t, step)
		require.True(t, bytes.Equal(want, to))
	})
}

func TestCastConvertsAsTensorsDo(t *testing.T) {
	dtypes := []tensor.DType{tensor.Float32, tensor.Bool, tensor.Uint8, tensor.Int64, tensor.Float16, tensor.Complex64}
	rapid.Check(t, func(t *rapid.T) {
		r, n := drawRig(t, dtypes...), drawShape(t, 1, 40000).Len()
		step := &driver.Cast{From: r.dtype, To: rapid.SampledFrom(dtypes).Draw(t, "to"), Len: n, X: r.noise(n)}
		step.Out = r.add(tensor.Must(tensor.Zeros(step.To, n)))
		r.run(t, step)
		require.True(t, bytes.Equal(r.tensors[step.X].As(step.To).Bytes(), r.tensors[step.Out].Bytes()))
	})
}
