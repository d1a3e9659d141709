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
	messenger    handle
	hasVersion11 bool
}

// NewInstance loads Vulkan. With validate, the validation layer checks every call, and synchronisation.
func NewInstance(validate bool) (*Instance, error) {
	lookUp, err := loader()
	if err != nil {
		return nil, err
	}
	in := &Instance{api: api{lookUp: lookUp, functions: map[string]uintptr{}}}
	info := &instanceCreateInfo{header: ofInstance}
	// Vulkan 1.0 lacks this function, and refuses a program that asks for more.
	if in.hasVersion11 = in.function("vkEnumerateInstanceVersion") != 0; in.hasVersion11 {
		info.application = &applicationInfo{header: ofApplication, version: version11}
	}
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
