package vk

import (
	"math"
	"unsafe"
)

// These mirror the C structures of the same names. Fields that stay zero are blank.

// header is sType and pNext.
type header struct {
	kind uint32
	next unsafe.Pointer
}

func (h header) before(next unsafe.Pointer) header { return header{h.kind, next} }

// The values of VkStructureType.
var (
	ofApplication            = header{kind: 0}
	ofInstance               = header{kind: 1}
	ofQueue                  = header{kind: 2}
	ofDevice                 = header{kind: 3}
	ofSubmit                 = header{kind: 4}
	ofMemory                 = header{kind: 5}
	ofMappedRange            = header{kind: 6}
	ofFence                  = header{kind: 8}
	ofQueryPool              = header{kind: 11}
	ofBuffer                 = header{kind: 12}
	ofBufferView             = header{kind: 13}
	ofShaderModule           = header{kind: 16}
	ofPipelineCache          = header{kind: 17}
	ofShaderStage            = header{kind: 18}
	ofComputePipeline        = header{kind: 29}
	ofPipelineLayout         = header{kind: 30}
	ofDescriptorSetLayout    = header{kind: 32}
	ofDescriptorPool         = header{kind: 33}
	ofDescriptorSet          = header{kind: 34}
	ofDescriptorWrite        = header{kind: 35}
	ofCommandPool            = header{kind: 39}
	ofCommandBuffer          = header{kind: 40}
	ofBegin                  = header{kind: 42}
	ofMemoryBarrier          = header{kind: 46}
	ofProperties2            = header{kind: 1000059001}
	ofSubgroupProperties     = header{kind: 1000094000}
	ofMaintenance3Properties = header{kind: 1000168000}
	ofMessenger              = header{kind: 1000128004}
	ofValidationFeatures     = header{kind: 1000247000}
)

// Values of enumerations and flags.
const (
	version11                    = 1<<22 | 1<<12
	wholeSize                    = math.MaxUint64
	basicAndArithmetic           = 0x5
	enumeratePortability         = 0x1
	validateSynchronization      = 4
	warningsAndErrors            = 0x1100
	validationMessages           = 0x2
	computeQueue                 = 0x2
	deviceLocal                  = 0x1
	hostVisible                  = 0x2
	hostCached                   = 0x8
	transferTexelAndStorageUsage = 0x27
	quadOfFloats                 = 109
	texelBufferDescriptor        = 4
	storageBufferDescriptor      = 7
	computeShader                = 0x20
	computeBindPoint             = 1
	computeAndTransferStages     = 0x1800
	bottomStage                  = 0x2000
	hostStage                    = 0x4000
	shaderAndTransferWrites      = 0x1040
	shaderAndTransferReads       = 0x820
	hostReads                    = 0x2000
	timestampQuery               = 2
	wideResultsWhenAvailable     = 0x3
)

type applicationInfo struct {
	header
	_          [3]uintptr
	_, version uint32
}

type instanceCreateInfo struct {
	header
	flags          uint32
	application    *applicationInfo
	layerCount     uint32
	layers         **byte
	extensionCount uint32
	extensions     **byte
}

type extensionProperties struct {
	name [256]byte
	_    uint32
}

type validationFeatures struct {
	header
	enabledCount uint32
	enabled      *uint32
	_            [2]uintptr
}

type messengerCreateInfo struct {
	header
	_, severities, kinds uint32
	callback, user       uintptr
}

type messengerCallbackData struct {
	_       [5]uintptr
	message *byte
}

type physicalDeviceProperties struct {
	version, driverVersion, vendor, model, kind uint32
	name                                        [256]byte
	cacheUUID                                   [16]byte
	_                                           uint32
	// The rest is VkPhysicalDeviceLimits, and what follows it.
	_                      [5]uint32
	texels                 uint32
	_                      uint32
	storageBufferRange     uint32
	_                      uint32
	allocations            uint32
	_                      [9]uint32
	storageBuffers         uint32
	_                      [34]uint32
	sharedBytes            uint32
	_                      [3]uint32
	threads, threadsAcross uint32
	_                      [46]uint32
	timestampPeriod        float32
	_                      [16]uint64
}

type physicalDeviceProperties2 struct {
	header
	_ physicalDeviceProperties
}

type physicalDeviceSubgroupProperties struct {
	header
	size, stages, operations, _ uint32
}

type physicalDeviceMaintenance3Properties struct {
	header
	_              uint32
	allocationSize uint64
}

type queueFamilyProperties struct {
	flags, _, timestampBits uint32
	_                       [3]uint32
}

type memoryProperties struct {
	typeCount uint32
	types     [32]struct{ flags, heap uint32 }
	_         uint32
	heaps     [16]struct{ size, _ uint64 }
}

type queueCreateInfo struct {
	header
	_, family, count uint32
	priorities       *float32
}

type deviceCreateInfo struct {
	header
	_, queueCount  uint32
	queues         *queueCreateInfo
	_              [2]uintptr
	extensionCount uint32
	extensions     **byte
	_              uintptr
}

// flagsInfo is VkFenceCreateInfo or VkCommandBufferBeginInfo.
type flagsInfo struct {
	header
	_ [2]uintptr
}

type bufferCreateInfo struct {
	header
	_     uint64
	size  uint64
	usage uint32
	_     [2]uint64
}

type bufferViewCreateInfo struct {
	header
	_            uint32
	buffer       handle
	format       uint32
	offset, size uint64
}

type memoryRequirements struct {
	size, _ uint64
	types   uint32
}

type memoryAllocateInfo struct {
	header
	size      uint64
	typeIndex uint32
}

type mappedMemoryRange struct {
	header
	memory  handle
	_, size uint64
}

type descriptorSetLayoutBinding struct {
	binding, kind, count, stages uint32
	_                            uintptr
}

type descriptorSetLayoutCreateInfo struct {
	header
	_, count uint32
	bindings *descriptorSetLayoutBinding
}

type pushConstantRange struct{ stages, _, size uint32 }

type pipelineLayoutCreateInfo struct {
	header
	_, setCount uint32
	sets        *handle
	rangeCount  uint32
	ranges      *pushConstantRange
}

type shaderModuleCreateInfo struct {
	header
	_    uint32
	size uintptr
	code *byte
}

type pipelineCacheCreateInfo struct {
	header
	_    uint32
	size uintptr
	data *byte
}

type specializationMapEntry struct {
	id, offset uint32
	size       uintptr
}

type specializationInfo struct {
	count   uint32
	entries *specializationMapEntry
	size    uintptr
	data    *int32
}

type shaderStageCreateInfo struct {
	header
	_, stage       uint32
	module         handle
	name           *byte
	specialization *specializationInfo
}

type computePipelineCreateInfo struct {
	header
	_      uint32
	stage  shaderStageCreateInfo
	layout handle
	_      [2]uintptr
}

type descriptorPoolSize struct{ kind, count uint32 }

type descriptorPoolCreateInfo struct {
	header
	_, maxSets, sizeCount uint32
	sizes                 *descriptorPoolSize
}

type descriptorSetAllocateInfo struct {
	header
	pool    handle
	count   uint32
	layouts *handle
}

type descriptorBufferInfo struct {
	buffer       handle
	offset, size uint64
}

type writeDescriptorSet struct {
	header
	set                     handle
	binding, _, count, kind uint32
	_                       uintptr
	buffers                 *descriptorBufferInfo
	views                   *handle
}

type commandPoolCreateInfo struct {
	header
	_, family uint32
}

type commandBufferAllocateInfo struct {
	header
	pool     handle
	_, count uint32
}

type queryPoolCreateInfo struct {
	header
	_, kind, count, _ uint32
}

type memoryBarrier struct {
	header
	from, to uint32
}

type bufferCopy struct{ from, to, size uint64 }

type submitInfo struct {
	header
	_       [3]uintptr
	count   uint32
	buffers *handle
	_       [2]uintptr
}
