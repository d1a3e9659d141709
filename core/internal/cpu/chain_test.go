package cpu

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// chainOf links layers, of which only the first says the size of its input.
func (r *rig) chainOf(layers ...layer) *driver.Chain {
	chain := &driver.Chain{Convs: []*driver.Conv{r.convOf(layers[0])}}
	for i, l := range layers[1:] {
		before := chain.Convs[i]
		l.height, l.width, l.ins = before.Output[1], before.Output[2], before.OutChannels
		chain.Convs = append(chain.Convs, r.convOf(l))
		chain.Convs[i+1].X = before.Out
	}
	return chain
}

func (r *rig) filtersOf(chain *driver.Chain) driver.Constants {
	var filters []driver.Buffer
	for _, s := range chain.Convs {
		filters = append(filters, s.Filter, s.Bias)
	}
	return r.constants(filters...)
}

func TestChainGivesTheBitsOfItsConvs(t *testing.T) {
	kinds := rapid.SampledFrom([]layer{
		{outs: 16, size: 1, stride: 1}, {size: 3, stride: 1}, {size: 5, stride: 2}, {outs: 19, size: 3, stride: 2},
		{outs: 17, size: 2, stride: -2}, {outs: 16, size: 1, stride: 3},
	})
	rapid.Check(t, func(t *rapid.T) {
		r, layers := drawRig(t, tensor.Float32), rapid.SliceOfN(kinds, 2, 4).Draw(t, "layers")
		layers[0].height, layers[0].width, layers[0].ins = rapid.IntRange(1, 14).Draw(t, "height"), drawOf(t, "width", 9, 1), 16
		chain, batch := r.chainOf(layers...), drawOf(t, "batch", 1, 2)
		out := r.noise(batch * r.tensors[chain.Convs[0].X].Len())
		for _, s := range chain.Convs {
			s.Batch, s.X, s.Out = batch, out, r.noise(batch*r.tensors[s.Out].Len())
			s.Epilogue, out = r.drawEpilogue(t, s.OutChannels, r.tensors[s.Out].Len()), s.Out
		}
		device := &Backend{threads: drawOf(t, "threads", 1, 3), set: rapid.SampledFrom(kernel.Available()).Draw(t, "set")}
		for _, s := range chain.Convs {
			task, frame := r.prepareOn(t, device, s, r.filtersOf(chain))
			require.NoError(t, task.Run(frame))
		}
		want := bytes.Clone(r.tensors[out].Bytes())
		clear(r.tensors[out].Bytes())
		task, frame := r.prepareOn(t, device, chain, r.filtersOf(chain))
		for _, s := range chain.Convs[1:] {
			frame.Memory[s.X] = nil
		}
		require.NoError(t, task.Run(frame))
		require.True(t, bytes.Equal(want, r.tensors[out].Bytes()))
	})
}

func TestChainsEndWhereTheyStopPaying(t *testing.T) {
	depthwise, halve, widen := layer{size: 3, stride: 1}, layer{size: 3, stride: 2}, layer{outs: 32, size: 1, stride: 1}
	first := layer{100, 100, 16, 32, 1, 1}
	for name, c := range map[string]struct {
		layers        []layer
		threads, want int
	}{
		"large results":   {[]layer{first, depthwise, widen}, 1, 3},
		"a small result":  {[]layer{first, halve, widen}, 1, 2},
		"many weights":    {[]layer{first, depthwise, {outs: 1500, size: 2, stride: 4}}, 1, 2},
		"winograd":        {[]layer{first, depthwise, {outs: 32, size: 3, stride: 1}}, 1, 2},
		"many overlaps":   {[]layer{first, depthwise, widen}, 16, 1},
		"with no overlap": {[]layer{{100, 100, 16, 0, 3, 1}, widen}, 16, 2},
	} {
		r := newRig(tensor.Float32, 0)
		chain := r.chainOf(c.layers...)
		require.Equal(t, c.want, (&Backend{threads: c.threads}).ChainLength(chain.Convs, r.filtersOf(chain)), name)
	}
}

// BenchmarkChain is the start of the text detector.
func BenchmarkChain(b *testing.B) {
	r := newRig(tensor.Float32, 0)
	chain := r.chainOf(
		layer{640, 640, 3, 16, 3, 2}, layer{size: 3, stride: 1}, layer{outs: 32, size: 1, stride: 1},
		layer{size: 3, stride: 2}, layer{outs: 48, size: 1, stride: 1}, layer{size: 3, stride: 1}, layer{outs: 48, size: 1, stride: 1},
	)
	r.benchmarkRate(b, chain, r.filtersOf(chain))
}
