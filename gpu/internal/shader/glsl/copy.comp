// driver.Copy, by words.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Push { int count, rank, viewsAt; };
WRITE(1, uint, to);
READ(2, uint, from);

const int VIEWS = 2;
#include "walk.glsl"

void main() {
    if (threadIndex() >= count) return;
    walk(threadIndex());
    to[offsets[0]] = from[offsets[1]];
}
