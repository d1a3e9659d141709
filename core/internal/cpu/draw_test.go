package cpu

import (
	"pgregory.net/rapid"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// drawShape favours the sizes at which loops change their course, and keeps the volume small.
func drawShape(t *rapid.T, rank, volume int) tensor.Shape {
	sizes := rapid.SampledFrom([]int{3, 2, 1, 5, 8, 17, 24, 40, 67, 130, 300, 1025, 2100, 70000, 0})
	shape := make(tensor.Shape, rank)
	for _, d := range rapid.Permutation(indices(rank)).Draw(t, "order") {
		shape[d] = min(sizes.Draw(t, "size"), volume)
		volume /= max(1, shape[d])
	}
	return shape
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// drawView adds a buffer and a view of it that may be permuted, padded, reversed and, for an input, broadcast.
func (r *rig) drawView(t *rapid.T, shape tensor.Shape, input bool) driver.View {
	view, size, order := driver.View{Strides: make([]int, len(shape))}, 1, indices(len(shape))
	if rapid.Bool().Draw(t, "permuted") {
		order = rapid.Permutation(order).Draw(t, "order")
	}
	for i := range order {
		d := order[len(order)-1-i]
		switch kind := rapid.SampledFrom([]string{"dense", "broadcast", "dense", "padded", "reversed"}).Draw(t, "kind"); {
		case kind == "broadcast" && input:
			continue
		case kind == "padded":
			size++
			view.Strides[d] = size
		case kind == "reversed":
			view.Strides[d] = -size
			view.Offset += max(0, shape[d]-1) * size
		default:
			view.Strides[d] = size
		}
		size *= shape[d]
	}
	view.Buffer = r.noise(size)
	return view
}

// drawEpilogue draws one for an output of some columns, whose buffer has the given length.
func (r *rig) drawEpilogue(t *rapid.T, columns, length int) driver.Epilogue {
	optional := func(name string, n int) driver.Buffer {
		if rapid.Bool().Draw(t, name) {
			return r.noise(n)
		}
		return driver.None
	}
	kind := driver.ActivationKind(rapid.IntRange(0, int(driver.GeluTanh)).Draw(t, "activation"))
	return driver.Epilogue{
		ChannelScale: optional("channelScale", columns), Bias: optional("bias", columns), Residual: optional("residual", length),
		Activation: driver.Activation{Kind: kind, Alpha: 0.25, Beta: 6},
		Affine:     rapid.Bool().Draw(t, "affine"), Scale: rapid.SampledFrom([]float64{0.75, -0.5}).Draw(t, "scale"), Shift: 2,
	}
}

// drawConstants makes constants of some of the buffers.
func (r *rig) drawConstants(t *rapid.T, names ...driver.Buffer) driver.Constants {
	return r.constants(names[:rapid.IntRange(0, len(names)).Draw(t, "constants")]...)
}

// drawRows adds a buffer and a view of it whose columns are adjacent.
func (r *rig) drawRows(t *rapid.T, shape tensor.Shape) driver.View {
	last := len(shape) - 1
	view, width := r.drawView(t, shape[:last], false), shape[last]+rapid.IntRange(0, 1).Draw(t, "gap")
	for d := range view.Strides {
		view.Strides[d] *= width
	}
	return driver.View{Buffer: r.noise(r.tensors[view.Buffer].Len() * width), Offset: view.Offset * width, Strides: append(view.Strides, 1)}
}

func drawOf(t *rapid.T, name string, choices ...int) int {
	return rapid.SampledFrom(choices).Draw(t, name)
}
