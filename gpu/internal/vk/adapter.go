package vk

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Adapter is a physical device that can run compute shaders.
type Adapter struct {
	Name string
	// Kind is one of kinds.
	Kind string
	// MaxRange is the most bytes in one binding, and MaxBindings the most storage buffers in one shader.
	MaxRange, MaxBindings int
	// MaxAllocations is the most buffers at one time, and MaxAllocation the most bytes in one.
	MaxAllocations, MaxAllocation int
	// MaxThreads and MaxShared are the most threads, and bytes of shared memory, in a workgroup.
	MaxThreads, MaxShared int
	// Subgroups says that compute shaders have subgroup arithmetic, and may be of SPIR-V 1.3.
	Subgroups bool
	// Model tells the hardware from any other, and Driver the build of its driver.
	Model, Driver string

	handle        handle
	maxTexels     int
	family        uint32
	timestampBits uint32
	tick          float64 // in nanoseconds
}

// leastAllocation is the size that every driver allows. Vulkan 1.0 has no way to ask for more.
const leastAllocation = 1 << 30

// Portable returns the adapter without the features that Vulkan leaves optional, and with the least limits that it allows.
func (a Adapter) Portable() Adapter {
	a.Subgroups, a.MaxRange, a.maxTexels = false, 1<<27, 1<<16
	a.MaxAllocation, a.MaxThreads, a.MaxShared = leastAllocation, 128, 16<<10
	return a
}

// kinds lists the kinds of adapter, best first.
var kinds = []string{"discrete", "integrated", "virtual", "other", "software"}

var kindNames = map[uint32]string{0: "other", 1: "integrated", 2: "discrete", 3: "virtual", 4: "software"}

// Adapters returns at least one adapter, the best kind first.
func (in *Instance) Adapters() ([]Adapter, error) {
	var adapters []Adapter
	for _, physical := range list[handle](&in.api, "vkEnumeratePhysicalDevices", in.instance) {
		families := list[queueFamilyProperties](&in.api, "vkGetPhysicalDeviceQueueFamilyProperties", physical)
		family := chooseFamily(families)
		if family < 0 {
			continue
		}
		adapter := in.describe(physical)
		adapter.family, adapter.timestampBits = uint32(family), families[family].timestampBits
		adapters = append(adapters, adapter)
	}
	if len(adapters) == 0 {
		return nil, errors.New("no Vulkan device was found: " + advice())
	}
	slices.SortStableFunc(adapters, func(a, b Adapter) int { return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind) })
	return adapters, nil
}

// chooseFamily prefers a queue that cannot draw, on which long work does not hold up the display. It returns -1 if none computes.
func chooseFamily(families []queueFamilyProperties) int {
	const graphicsQueue = 1
	if only := slices.IndexFunc(families, func(f queueFamilyProperties) bool { return f.flags&(computeQueue|graphicsQueue) == computeQueue }); only >= 0 {
		return only
	}
	return slices.IndexFunc(families, func(f queueFamilyProperties) bool { return f.flags&computeQueue != 0 })
}

func (in *Instance) describe(physical handle) Adapter {
	var p physicalDeviceProperties
	in.do("vkGetPhysicalDeviceProperties", physical, ref(&p))
	adapter := Adapter{
		Name: goString(&p.name[0]), Kind: kindNames[p.kind], MaxRange: int(p.storageBufferRange), MaxBindings: int(p.storageBuffers),
		MaxAllocations: int(p.allocations), MaxAllocation: leastAllocation, MaxThreads: int(min(p.threads, p.threadsAcross)), MaxShared: int(p.sharedBytes),
		Model:  fmt.Sprintf("%04x:%04x", p.vendor, p.model),
		Driver: fmt.Sprintf("version %#x, build %x, Vulkan %d.%d.%d", p.driverVersion, p.cacheUUID, p.version>>22&0x7f, p.version>>12&0x3ff, p.version&0xfff),
		handle: physical, maxTexels: int(p.texels), tick: float64(p.timestampPeriod),
	}
	if in.hasVersion11 && p.version >= version11 {
		limits := &physicalDeviceMaintenance3Properties{header: ofMaintenance3Properties}
		subgroups := &physicalDeviceSubgroupProperties{header: ofSubgroupProperties.before(ref(limits))}
		in.do("vkGetPhysicalDeviceProperties2", physical, ref(&physicalDeviceProperties2{header: ofProperties2.before(ref(subgroups))}))
		adapter.Subgroups = subgroups.stages&computeShader != 0 && subgroups.operations&basicAndArithmetic == basicAndArithmetic
		adapter.MaxAllocation = int(min(limits.allocationSize, math.MaxInt))
		adapter.Driver += fmt.Sprintf(", subgroups of %d", subgroups.size)
	}
	return adapter
}
