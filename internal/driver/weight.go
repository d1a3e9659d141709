package driver

import "github.com/pir/pir/core/tensor"

// Constants returns the weight in a buffer that stays the same for a session's whole life, or else nil.
type Constants func(Buffer) Weight

// Weight is a session's hold on a constant in its model's weight store. It is comparable, and safe for concurrent use.
type Weight interface {
	// Len returns the number of elements.
	Len() int
	// DType is the type in which steps read the elements. The stored one may be narrower.
	DType() tensor.DType
	// Stored returns the same weight in the type in which it is stored.
	Stored() Weight
	// Read returns the elements, for a packer. It may have to widen or unpack them, and the caller must not keep them.
	Read() *tensor.Tensor
	// Form returns a packed form, which all sessions of the model share. It calls pack if none of them has that form.
	// The layout is comparable, and tells the form from any other of the same weight and per-channel scale, which may be nil.
	Form(layout any, channelScale Weight, pack func() any) any
	// Release offers a way back from a packed form, so that the session need not keep the original.
	Release(way Unpacker)
}

// Unpacker recovers a weight from a packed form.
type Unpacker interface {
	// Unpack returns elements that give the same results as the original ones in the step that packed them.
	Unpack() *tensor.Tensor
	// Lossless reports whether they equal the original ones, so that other steps may read them too.
	Lossless() bool
}

// Prepacked is a [Task] that has packed forms of some weights, and so needs no memory for them in its frame.
type Prepacked interface {
	// Packed lists their buffers, each once.
	Packed() []Buffer
}
