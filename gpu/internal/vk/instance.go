package vk

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// Instance is a connection to the installed drivers.
type Instance struct {
	api
	messenger handle
}

// NewInstance loads Vulkan. With validate, the validation layer checks every call, and synchronisation.
func NewInstance(validate bool) (*Instance, error) {
	lookUp, err := loader()
	if err != nil {
		return nil, err
	}
	in := &Instance{api: api{lookUp: lookUp, functions: map[string]uintptr{}}}
	info := &instanceCreateInfo{header: ofInstance}
	// The loader hides MoltenVK from programs that do not ask for these.
	extensions := in.offered([]string{"VK_KHR_portability_enumeration"}, "vkEnumerateInstanceExtensionProperties", 0)
	if len(extensions) > 0 {
		info.flags = enumeratePortability
		extensions = append(extensions, cString("VK_KHR_get_physical_device_properties2"))
	}
	if validate {
		info.layerCount, info.layers = 1, new(cString("VK_LAYER_KHRONOS_validation"))
		info.next = ref(&validationFeatures{header: ofValidationFeatures, enabledCount: 1, enabled: new(uint32(validateSynchronization))})
		extensions = append(extensions, cString("VK_EXT_debug_utils"), cString("VK_EXT_validation_features"))
	}
	info.extensionCount, info.extensions = uint32(len(extensions)), unsafe.SliceData(extensions)
	if err := in.try("vkCreateInstance", ref(info), 0, ref(&in.instance)); err != nil {
		return nil, err
	}
	if validate {
		listener := &messengerCreateInfo{header: ofMessenger, severities: warningsAndErrors, kinds: validationMessages, callback: listen(), user: in.instance}
		if err := in.try("vkCreateDebugUtilsMessengerEXT", in.instance, ref(listener), 0, ref(&in.messenger)); err != nil {
			return nil, errors.Join(err, in.Close())
		}
	}
	return in, nil
}

// list calls a function that is asked for a count, and then for that many items.
func list[T any](a *api, name string, args ...any) []T {
	var count uint32
	a.do(name, append(args, ref(&count), 0)...)
	items := make([]T, count+1)
	a.do(name, append(args, ref(&count), ref(&items[0]))...)
	return items[:count]
}

// offered returns those of the wanted extensions that a function lists.
func (a *api) offered(wanted []string, name string, args ...any) (names []*byte) {
	for _, extension := range list[extensionProperties](a, name, args...) {
		if name := goString(&extension.name[0]); slices.Contains(wanted, name) {
			names = append(names, cString(name))
		}
	}
	return names
}

// complaints holds the validation layer's first message for each instance.
var complaints sync.Map

// listen is made once, since callbacks are never freed.
var listen = sync.OnceValue(func() uintptr {
	return newCallback(func(_, _ uintptr, data *messengerCallbackData, instance handle) uintptr {
		complaints.LoadOrStore(instance, errors.New(strings.TrimSpace(goString(data.message))))
		return 0
	})
})

// Complaint returns the validation layer's first message since the last call, or nil.
func (in *Instance) Complaint() error {
	complaint, _ := complaints.LoadAndDelete(in.instance)
	err, _ := complaint.(error)
	return err
}

// Close frees the instance, whose devices must be closed, and returns the last [Instance.Complaint].
func (in *Instance) Close() error {
	if in.messenger != 0 {
		in.do("vkDestroyDebugUtilsMessengerEXT", in.instance, in.messenger, 0)
	}
	err := in.Complaint()
	in.do("vkDestroyInstance", in.instance, 0)
	return err
}

// Adapter is a physical device that can run compute shaders.
type Adapter struct {
	Name string
	// Kind is one of Kinds.
	Kind string
	// MaxRange is the most bytes in one binding, and MaxBindings the most storage buffers in one shader.
	MaxRange, MaxBindings int

	handle        handle
	family        uint32
	timestampBits uint32
	tick          float64 // in nanoseconds
}

// Kinds lists the kinds of adapter, best first.
var Kinds = []string{"discrete", "integrated", "virtual", "other", "software"}

var kindNames = map[uint32]string{0: "other", 1: "integrated", 2: "discrete", 3: "virtual", 4: "software"}

// Adapters returns at least one adapter, the best kind first.
func (in *Instance) Adapters() ([]Adapter, error) {
	var adapters []Adapter
	for _, physical := range list[handle](&in.api, "vkEnumeratePhysicalDevices", in.instance) {
		families := list[queueFamilyProperties](&in.api, "vkGetPhysicalDeviceQueueFamilyProperties", physical)
		family := slices.IndexFunc(families, func(f queueFamilyProperties) bool { return f.flags&computeQueue != 0 })
		if family < 0 {
			continue
		}
		var p physicalDeviceProperties
		in.do("vkGetPhysicalDeviceProperties", physical, ref(&p))
		adapters = append(adapters, Adapter{
			Name: goString(&p.name[0]), Kind: kindNames[p.kind], MaxRange: int(p.storageBufferRange), MaxBindings: int(p.storageBuffers),
			handle: physical, family: uint32(family), timestampBits: families[family].timestampBits, tick: float64(p.timestampPeriod),
		})
	}
	if len(adapters) == 0 {
		return nil, errors.New("no Vulkan device was found: " + advice())
	}
	slices.SortStableFunc(adapters, func(a, b Adapter) int { return slices.Index(Kinds, a.Kind) - slices.Index(Kinds, b.Kind) })
	return adapters, nil
}
