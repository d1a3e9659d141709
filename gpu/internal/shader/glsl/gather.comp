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
READ(2, uint, x);
READ(3, ivec2, indices);
// From faultAt on: whether an index was out of range, and the two words of one that was.
layout(binding = 4) buffer Faults { int faults[]; };

#include "element.glsl"
LOAD(load, x)

void main() {
    int outer = threadIndex();
    if (outer >= count) return;
    int column = peel(outer, inner);
    ivec2 index = indices[peel(outer, picks)];
    int position = wraps && index.x < 0 ? index.x + extent : index.x;

    if (padded && index == ivec2(paddingLow, paddingHigh)) {
        store(threadIndex(), SIZE, uvec2(0));
    } else if (index.y == index.x >> 31 && position >= 0 && position < extent) {
        store(threadIndex(), SIZE, load((outer * extent + position) * inner + column, SIZE));
    } else if (atomicExchange(faults[faultAt], 1) == 0) {
        faults[faultAt + 1] = index.x;
        faults[faultAt + 2] = index.y;
    }
}
