// driver.Gather.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(constant_id = 0) const int SIZE = 4;
layout(push_constant) uniform Push {
    int count, extent, inner, picks;
    bool wraps, padded;
    int paddingLow, paddingHigh;
    int faultAt;
    FIRST_GROUP;
};

#include "stored.glsl"
STORED(2, 1, x)
READ(3, ivec2, indices);

#include "element.glsl"
LOAD(load, xWords)
#include "fault.glsl"

void main() {
    int outer = threadIndex();
    if (outer >= count) return;
    int column = peel(outer, inner);
    ivec2 index = indices[peel(outer, picks)];
    int position = wraps && index.x < 0 ? index.x + extent : index.x;

    if (padded && index == ivec2(paddingLow, paddingHigh)) {
        store(threadIndex(), SIZE, uvec2(0));
    } else if (index.y == index.x >> 31 && position >= 0 && position < extent) {
        int at = (outer * extent + position) * inner + column;
        store(threadIndex(), SIZE, xStorage == FLOAT32 ? load(at, SIZE) : uvec2(floatBitsToUint(xAt(at)), 0));
    } else {
        fail(index, ivec2(0), ivec2(0));
    }
}
