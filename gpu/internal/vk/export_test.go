//go:build vulkan

package vk

// FalseSuccess is the Failure that skips a call, and says that it went well.
const FalseSuccess result = 0

// Calls counts the calls of one Vulkan function, and can make them fail.
type Calls struct {
	Count int
	// Failure, unless it is nil, is what call number FailAt, from 1, returns in place of doing its work.
	Failure error
	FailAt  int
}

// Watch puts a stand-in before a function of at most six arguments.
func (in *Instance) Watch(name string) *Calls {
	calls, real := &Calls{}, in.function(name)
	in.functions[name] = newCallback(func(a, b, c, d, e, f uintptr) uintptr {
		calls.Count++
		if failure, ok := calls.Failure.(result); ok && calls.Count == calls.FailAt { //nolint:errorlint // it is one of the constants
			return uintptr(failure)
		}
		return invoke(real, a, b, c, d, e, f)
	})
	return calls
}
