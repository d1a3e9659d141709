// driver.Compare.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// results has a bit for each of less, equal and greater.
layout(push_constant) uniform Push { int count, rank, viewsAt, results; FIRST_GROUP; };
READ(2, ivec2, x);
READ(3, ivec2, y);

#include "element.glsl"

const int VIEWS = 3;
#include "walk.glsl"

void main() {
    if (threadIndex() >= count) return;
    walk(threadIndex());
    ivec2 a = x[offsets[1]], b = y[offsets[2]];
    bool less = a.y == b.y ? uint(a.x) < uint(b.x) : a.y < b.y;
    store(offsets[0], 1, uvec2(results >> (less ? 0 : a == b ? 1 : 2) & 1, 0));
}
