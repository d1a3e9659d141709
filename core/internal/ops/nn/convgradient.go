package nn

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// sliding is a window as a gradient rule needs it, over images whose size only the run may know.
type sliding struct {
	window
	last bool // channels come last
	// same holds the padding before and after each axis if that depends on the image's size. The window then has none.
	same [][2]prim.Term
}

// slidingOf reads an op's window. Sizes are those of the window along each axis.
func slidingOf(r adjoint.Rule, sizes []prim.Term) sliding {
	s, x := sliding{last: r.Layout() == op.ChannelsLast}, r.In("x")
	known := make(tensor.Shape, len(sizes))
	for i, size := range sizes {
		if known[i] = tensor.Unknown; size.Value.Type.Const != nil {
			known[i] = size.Value.Type.Const.Ints()[0]
		}
	}
	var err error
	s.window, err = readWindow(r.Args, known, known)
	r.B.Fail(err)
	for i := 0; i < len(s.window) && r.Str("padding_algorithm") == "SAME"; i++ {
		input, stride := x.Dim(s.axis(i)), x.Sizes(s.window[i].stride)
		lastStart := input.Plus(-1).Zip("floor_divide", stride).Mul(stride)
		total := lastStart.Add(sizes[i]).Sub(input).Zip("maximum", x.Sizes(0))
		before := total.Zip("floor_divide", x.Sizes(2))
		s.same, s.window[i].before, s.window[i].after = append(s.same, [2]prim.Term{before, total.Sub(before)}), 0, 0
	}
	return s
}

// axis returns where an axis of the window lies in an image.
func (s sliding) axis(i int) int {
	if s.last {
		return i + 1
	}
	return i + 2
}

func (s sliding) format() string {
	if s.last {
		return "N" + "DHW"[3-len(s.window):] + "C"
	}
	return "NC" + "DHW"[3-len(s.window):]
}

func (s sliding) channelsFirst(image prim.Term) prim.Term {
	if s.last {
		return image.Transpose(toChannelsFirst(image.Rank()))
	}
	return image
}

// inLayout is the inverse of channelsFirst.
func (s sliding) inLayout(image prim.Term) prim.Term {
	if s.last {
		return image.Transpose(toChannelsLast(image.Rank()))
	}
	return image
}

// margins returns all the padding along an axis.
func (s sliding) margins(like prim.Term, i int) [2]prim.Term {
	if s.same != nil {
		return s.same[i]
	}
	return [2]prim.Term{like.Sizes(s.window[i].before), like.Sizes(s.window[i].after)}
}

// padded writes out the padding around an image.
func (s sliding) padded(image prim.Term, value float64) prim.Term {
	var paddings []prim.Term
	for i := range slices.Backward(s.window) {
		margins := s.margins(image, i)
		paddings = append(paddings, margins[:]...)
	}
	solid := sliding{window: make(window, 3), last: s.last}
	if len(s.window) == 3 {
		return image.Apply("pad3d", prim.Concat(0, paddings...), "constant", value, solid.format())
	}
	depth := []int{s.axis(0)}
	sizes := prim.Concat(0, append(paddings, image.Sizes(0, 0))...)
	return image.Apply("unsqueeze", depth).Apply("pad3d", sizes, "constant", value, solid.format()).Apply("squeeze", depth)
}

// cropped undoes padded, for an image of the size of x.
func (s sliding) cropped(image, x prim.Term) prim.Term {
	for i := range s.window {
		start := s.margins(x, i)[0]
		image = image.Slice(s.axis(i), start, start.Add(x.Dim(s.axis(i))))
	}
	return image
}

// convolve builds a convolution with this window's own padding. Suffix is empty or _transpose.
func (s sliding) convolve(suffix string, image, filter prim.Term, groups int, args ir.Named) prim.Term {
	maps.Copy(args, s.attributes(groups))
	if len(s.window) == 3 && suffix != "" { // Paddle's conv3d_transpose names its layouts as conv2d does
		args["data_format"] = sliding{window: s.window[1:], last: s.last}.format()
	}
	return image.Apply(fmt.Sprintf("conv%dd%s", len(s.window), suffix), filter, args)
}

// changed returns a copy in which change has been applied to each slide.
func (s sliding) changed(change func(w *slide)) sliding {
	s.window = slices.Clone(s.window)
	for i := range s.window {
		change(&s.window[i])
	}
	return s
}

func (c Convolution) gradient(r adjoint.Rule) {
	x, filter, d, groups := r.In("x"), r.In("filter"), r.D("out"), r.Int("groups")
	sizes := make([]prim.Term, c.axes)
	for i := range sizes {
		sizes[i] = filter.Dim(2 + i)
	}
	s := slidingOf(r, sizes)
	// A convolution takes the wide image to the narrow one; a transposed one goes the other way.
	wide, narrow := x, d
	if c.transposed {
		wide, narrow = d, x
	}
	if s.same != nil {
		wide = s.padded(wide, 0)
	}
	switch {
	case !r.Wants("x"):
	case c.transposed:
		dx := s.convolve("", wide, filter, groups, ir.Named{})
		for i, w := range s.window {
			if w.dilation > w.stride { // output_padding may then have made room for another position
				dx = dx.Slice(s.axis(i), x.Sizes(0), x.Dim(s.axis(i)))
			}
		}
		r.Give("x", dx)
	default:
		r.Give("x", s.spread(d, filter, x, groups))
	}
	if r.Wants("filter") {
		r.Give("filter", s.filterGradient(wide, narrow, filter, groups))
	}
}

// spread is the transpose of the convolution of x.
func (s sliding) spread(d, filter, x prim.Term, groups int) prim.Term {
	needsTranspose := func(w slide) bool { return w.stride > 1 || w.size < 0 || max(w.before, w.after) >= w.reach() }
	switch {
	case s.same == nil && !slices.ContainsFunc(s.window, needsTranspose):
		// The convolution with the mirrored filter does the same, and has the faster kernels.
		taps := filter.Dims(2, filter.Rank())
		grouped := filter.Reshape(x.Sizes(groups, -1), filter.Dim(1), taps).Swap(1, 2)
		mirrored := grouped.Reshape(x.Sizes(-1), grouped.Dim(2), taps).Map("flip", prim.Span(2, filter.Rank()))
		full := s.changed(func(w *slide) { w.before, w.after = w.reach()-1-w.before, w.reach()-1-w.after })
		return full.convolve("", d, mirrored, groups, ir.Named{})
	case s.same == nil && len(s.window) == 2:
		return s.convolve("_transpose", d, filter, groups, ir.Named{"output_size": x.Dims(s.axis(0), s.axis(2))})
	}
	var unread []int
	bare := s.changed(func(w *slide) { w.before, w.after, unread = 0, 0, append(unread, w.stride-1) })
	return s.cropped(bare.convolve("_transpose", d, filter, groups, ir.Named{"output_padding": unread}), x)
}

// correlate returns the gradient of a filter: the convolution of the wide image with the narrow one,
// in which the batch and the channels of a group change places, as do the strides and the dilations.
func (s sliding) correlate(wide, narrow, filter prim.Term, groups int) prim.Term {
	wide, narrow = s.channelsFirst(wide), s.channelsFirst(narrow)
	if pointwise := (slide{size: 1, stride: 1, dilation: 1}); groups == 1 && !slices.ContainsFunc(s.window, func(w slide) bool { return w != pointwise }) {
		return correlatePointwise(wide, narrow, filter)
	}
	if groups == 1 && len(s.window) == 2 && !slices.ContainsFunc(s.window, func(w slide) bool { return w.stride == 1 || w.size < 0 }) {
		return s.correlatePatches(wide, narrow, filter)
	}
	size := wide.Dims(2, wide.Rank())
	grouped := wide.Reshape(wide.Dim(0), wide.Sizes(groups), filter.Dim(1), size).Swap(0, 2)
	swapped := s.changed(func(w *slide) { w.stride, w.dilation = w.dilation, w.stride })
	swapped.last = false
	taps := swapped.convolve("", grouped.Reshape(filter.Dim(1), wide.Sizes(-1), size), narrow.Swap(0, 1), groups, ir.Named{}).Swap(0, 1)
	for axis := 2; axis < filter.Rank(); axis++ {
		taps = taps.Slice(axis, wide.Sizes(0), filter.Dim(axis))
	}
	return taps.Reshape(filter.Shape()) // which fails, rather than give too few taps, if the window overhangs the padded image
}

// correlatePatches is a matmul with the unfolded image, which a strided window keeps small. The images' channels come first.
func (s sliding) correlatePatches(wide, narrow, filter prim.Term) prim.Term {
	down, across := s.window[0], s.window[1]
	patches := wide.Apply("unfold", []int{down.size, across.size}, []int{down.stride, across.stride},
		[]int{down.before, across.before, down.after, across.after}, []int{down.dilation, across.dilation})
	pixels := narrow.Transpose(toChannelsLast(narrow.Rank())).Apply("flatten", 1, 2)
	return patches.Apply("matmul", pixels).Sum([]int{0}, false).Swap(0, 1).Reshape(filter.Shape())
}

// smallFilter is the most weights at which a matmul for each row of pixels, whose operands stay in the cache,
// and the sum of those beat one deep matmul.
const smallFilter = 2048

// correlatePointwise is a matmul over the pixels. The images' channels come first.
func correlatePointwise(wide, narrow, filter prim.Term) prim.Term {
	shape, lastJoined := filter.Value.Type.Shape, -2
	if shape.Known() && shape.Len() <= smallFilter {
		lastJoined = -3
	}
	pixels := func(image prim.Term) prim.Term {
		return image.Transpose(toChannelsLast(image.Rank())).Apply("flatten", 0, lastJoined)
	}
	products := pixels(narrow).Apply("matmul", pixels(wide), true)
	return products.Sum(prim.Span(0, products.Rank()-2), false).Reshape(filter.Shape())
}
