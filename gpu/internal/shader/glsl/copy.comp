// driver.Copy.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(constant_id = 0) const int SIZE = 4;
layout(push_constant) uniform Push { int count, rank, viewsAt; FIRST_GROUP; };
READ(2, uint, x);

#include "element.glsl"
LOAD(load, x)

const int VIEWS = 2;
#include "walk.glsl"

void main() {
    if (threadIndex() >= count) return;
    walk(threadIndex());
    store(offsets[0], SIZE, load(offsets[1], SIZE));
}
