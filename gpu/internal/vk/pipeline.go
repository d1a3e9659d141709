package vk

import (
	"errors"
	"fmt"
	"unsafe"
)

// ErrCompiling is a driver's failure to make a pipeline.
var ErrCompiling = errors.New("compiling a shader")

// Pipeline is a compiled shader. It lives as long as its device.
type Pipeline handle

// Compile compiles SPIR-V, with values for its specialization constants from 0 on.
func (d *Device) Compile(code []byte, constants []int32) (Pipeline, error) {
	scaffold := d.newGroup()
	defer scaffold.Destroy()
	info := &computePipelineCreateInfo{
		header: ofComputePipeline, layout: d.layout, stage: shaderStageCreateInfo{header: ofShaderStage, stage: computeShader, name: cString("main")},
	}
	module := &shaderModuleCreateInfo{header: ofShaderModule, size: uintptr(len(code)), code: &code[0]}
	if err := scaffold.create("vkCreateShaderModule", "vkDestroyShaderModule", &info.stage.module, ref(module)); err != nil {
		return 0, err
	}
	if len(constants) > 0 {
		entries := make([]specializationMapEntry, len(constants))
		for i := range entries {
			entries[i] = specializationMapEntry{id: uint32(i), offset: uint32(4 * i), size: 4}
		}
		info.stage.specialization = &specializationInfo{uint32(len(entries)), &entries[0], uintptr(4 * len(constants)), &constants[0]}
	}
	var pipeline handle
	if err := d.own.create("vkCreateComputePipelines", "vkDestroyPipeline", &pipeline, d.cache, 1, ref(info)); err != nil {
		return 0, fmt.Errorf("%w: %w", ErrCompiling, err)
	}
	return Pipeline(pipeline), nil
}

// KeepPipelines starts a cache of what later calls of [Device.Compile] make. Drivers trust its first contents,
// which must be empty or exactly what [Device.KeptPipelines] gave on this model and driver.
func (d *Device) KeepPipelines(contents []byte) error {
	info := &pipelineCacheCreateInfo{header: ofPipelineCache}
	if len(contents) > 0 { // some drivers fail on a pointer to nothing
		info.size, info.data = uintptr(len(contents)), unsafe.SliceData(contents)
	}
	return d.own.create("vkCreatePipelineCache", "vkDestroyPipelineCache", &d.cache, ref(info))
}

// KeptPipelines returns the contents of that cache.
func (d *Device) KeptPipelines() ([]byte, error) {
	var size uintptr
	if err := d.try("vkGetPipelineCacheData", d.device, d.cache, ref(&size), 0); err != nil || size == 0 {
		return nil, err
	}
	contents := make([]byte, size)
	err := d.try("vkGetPipelineCacheData", d.device, d.cache, ref(&size), ref(&contents[0]))
	return contents[:size], err
}
