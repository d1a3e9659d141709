// driver.Where.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(constant_id = 0) const int SIZE = 4;
layout(push_constant) uniform Push { int count, rank, viewsAt; FIRST_GROUP; };
READ(2, uint, condition);
READ(3, uint, x);
READ(4, uint, y);

#include "element.glsl"
LOAD(loadCondition, condition)
LOAD(loadX, x)
LOAD(loadY, y)

const int VIEWS = 4;
#include "walk.glsl"

void main() {
    if (threadIndex() >= count) return;
    walk(threadIndex());
    store(offsets[0], SIZE, loadCondition(offsets[1], 1).x != 0 ? loadX(offsets[2], SIZE) : loadY(offsets[3], SIZE));
}
