package cpu

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// offered is a weight that remembers the way back that it is offered.
type offered struct {
	driver.Weight
	way driver.Unpacker
}

func (o *offered) Release(way driver.Unpacker) { o.way = way }

func TestUnpackRecoversAFilter(t *testing.T) {
	large := driver.Extent{1, 16, 16} // enough for AMX to split the filter
	for name, change := range map[string]func(s *driver.Conv){
		"direct":    func(*driver.Conv) {},
		"grouped":   func(s *driver.Conv) { s.Groups = 2 },
		"depthwise": func(s *driver.Conv) { s.Groups, s.OutChannels = s.InChannels, s.InChannels },
		"pointwise": func(s *driver.Conv) { s.Size, s.Output = unit, s.Input },
		"large": func(s *driver.Conv) {
			s.InChannels, s.OutChannels, s.Size, s.Input, s.Output = 250, 201, unit, large, large
		},
		"expanding": func(s *driver.Conv) { s.Transposed, s.Stride, s.Output = true, s.Size, driver.Extent{1, 9, 9} },
	} {
		r := newRig(tensor.Float32, 1)
		s := &driver.Conv{DType: tensor.Float32, Batch: 1, InChannels: 22, OutChannels: 70, Groups: 1}
		s.Window = driver.Window{Input: driver.Extent{1, 3, 3}, Output: unit, Size: driver.Extent{1, 3, 3}, Stride: unit, Dilation: unit}
		change(s)
		filter, scale := make([]float32, s.InChannels/s.Groups*s.OutChannels*s.Size.Len()), make([]float32, s.OutChannels)
		for i := range filter {
			filter[i], scale[i%len(scale)] = float32(i+1), 1/float32(int(1)<<(i%5))
		}
		s.Filter = r.add(tensor.Vector(filter...))
		for _, s.ChannelScale = range []driver.Buffer{driver.None, r.add(tensor.Vector(scale...))} {
			constants := r.constants(s.Filter, s.ChannelScale)
			weight := &offered{Weight: constants(s.Filter)}
			device, err := New(1)
			require.NoError(t, err)
			r.prepareOn(t, device, s, func(name driver.Buffer) driver.Weight {
				if name == s.Filter {
					return weight
				}
				return constants(name)
			})
			require.Equal(t, filter, tensor.Values[float32](weight.way.Unpack()), name)
			require.Equal(t, s.ChannelScale == driver.None, weight.way.Lossless(), name)
		}
	}
}

func TestAnUnscaledWeightGivesTheSameProduct(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		scale := float32(random.NormFloat64())
		for _, weight := range []float32{float32(random.NormFloat64()), math.Nextafter32(1/scale, 2/scale)} {
			if product := weight * scale; unscaled(product, scale)*scale != product {
				t.Fatalf("%v times %v", weight, scale)
			}
		}
	}
}
