// driver.Compare.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// results has a bit for each of less, equal, greater and unordered.
layout(push_constant) uniform Push { int count, rank, viewsAt, results; FIRST_GROUP; };
READ(2, uint, x);
READ(3, uint, y);

#include "element.glsl"
LOAD(loadX, x)
LOAD(loadY, y)
#include "key.glsl"

const int VIEWS = 3;
#include "walk.glsl"

void main() {
    if (threadIndex() >= count) return;
    walk(threadIndex());
    uvec2 a = keyOf(loadX(offsets[1], SIZE)), b = keyOf(loadY(offsets[2], SIZE));
    int order = FLOATS && (a == LAST_KEY || b == LAST_KEY) ? 3 : less(a, b) ? 0 : a == b ? 1 : 2;
    store(offsets[0], 1, uvec2(results >> order & 1, 0));
}
