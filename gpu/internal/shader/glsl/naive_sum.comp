// The baseline of the benchmark: a thread for the sum of each row.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Push { int rows, width; FIRST_GROUP; };
WRITE(1, float, result);
READ(2, float, x);

void main() {
    if (threadIndex() >= rows) return;
    float sum = 0;
    for (int i = 0; i < width; i++) sum += x[threadIndex() * width + i];
    result[threadIndex()] = sum;
}
