// driver.Take.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(constant_id = 0) const int SIZE = 4;
layout(push_constant) uniform Push {
    // An element moves in that many parts, which count and inner count.
    int count, inner, parts, rank, viewsAt;
    // The table has, from axesAt on, the extent and the stride of each axis.
    int axes, axesAt;
    bool wraps;
    int faultAt;
    FIRST_GROUP;
};
READ(2, uint, x);
READ(3, ivec2, indices);

#include "element.glsl"
LOAD(load, x)
#include "fault.glsl"

const int VIEWS = 1;
#include "walk.glsl"

void main() {
    int run = threadIndex();
    if (run >= count) return;
    int column = peel(run, inner);
    walk(run);
    for (int axis = 0; axis < axes; axis++) {
        ivec2 index = indices[run * axes + axis];
        int extent = table[axesAt + 2 * axis], position = saturated(index) + (wraps && index.y < 0 ? extent : 0);
        if (position < 0 || position >= extent) {
            fail(index, ivec2(axis, 0), ivec2(0));
            return;
        }
        offsets[0] += position * table[axesAt + 2 * axis + 1];
    }
    store(threadIndex(), SIZE, load(offsets[0] * parts + column, SIZE));
}
