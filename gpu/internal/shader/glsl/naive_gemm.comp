// The baseline of the benchmark: a thread for each element of a GEMM of square matrices.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Push { int size; FIRST_GROUP; };
WRITE(1, float, result);
READ(2, float, a);
READ(3, float, b);

void main() {
    int row = threadIndex(), column = peel(row, size);
    if (row >= size) return;
    float sum = 0;
    for (int k = 0; k < size; k++) sum += a[row * size + k] * b[k * size + column];
    result[threadIndex()] = sum;
}
