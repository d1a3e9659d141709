// The patch of a driver.Update. There are some threads for each of its elements, which share its repeats.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(constant_id = 0) const int SIZE = 4;
layout(push_constant) uniform Push {
    int count, elements, rank, viewsAt;
    // The patch covers that many of the positions.
    int covered, extent, stride;
    bool single, appends;
    int faultAt;
    FIRST_GROUP;
};
READ(2, uint, x);
READ(3, ivec2, start);
layout(binding = 4) buffer End { ivec2 end[]; };

#include "element.glsl"
LOAD(load, x)
#include "fault.glsl"

const int VIEWS = 2;
#include "walk.glsl"

// range is Update.Range. It returns the first position and the one after the last.
bool range(out int first, out int last) {
    if (appends) {
        first = saturated(start[0]);
        last = first + covered;
        return first >= 0 && first <= extent - covered;
    }
    first = sliceBound(start[0], extent);
    last = single && start[0] == ivec2(-1) && end[0] == ivec2(0) ? extent : max(first, sliceBound(end[0], extent));
    return last - first == covered || !single && (last == first || covered == 1);
}

void main() {
    int first, last, repeat = threadIndex();
    if (repeat >= count) return;
    if (!range(first, last)) {
        fail(start[0], appends ? ivec2(0) : end[0], ivec2(0));
        return;
    }
    if (appends && repeat == 0) end[0] = ivec2(last, 0);
    if (elements == 0) return;
    walk(peel(repeat, elements));
    uvec2 value = load(offsets[1], SIZE);
    for (int at = first + repeat * covered; at < last; at += count / elements * covered) store(offsets[0] + at * stride, SIZE, value);
}
