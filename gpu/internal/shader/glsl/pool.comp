// driver.Pool.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Push {
    int count, channels, inputSize[3], outputSize[3];
    // The table has, for each axis from there on, the start, end and count of each span.
    int spansAt[3];
    bool average;
    FIRST_GROUP;
};
#include "sample.glsl"

// Paddle's maximum starts from the lowest finite value.
const float LOWEST = -3.4028234664e38;

// As in Paddle, a NaN takes over, and then gives way to the next value.
float later(float value, float term) { return isNaN(value) || isNaN(term) ? term : max(value, term); }

ivec3 span(int axis) {
    int at = spansAt[axis] + 3 * place[axis];
    return ivec3(table[at], table[at + 1], table[at + 2]);
}

void main() {
    if (threadIndex() >= count) return;
    locate();
    ivec3 deep = span(0), high = span(1), wide = span(2);
    float value = average ? 0 : LOWEST;
    for (int d = deep.x; d < deep.y; d++) {
        for (int h = high.x; h < high.y; h++) {
            for (int w = wide.x; w < wide.y; w++) {
                float term = fetch(d, h, w);
                value = average ? value + term : later(value, term);
            }
        }
    }
    result[threadIndex()] = average ? value / (deep.z * high.z * wide.z) : value;
}
