// driver.Resize.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Push {
    int count, channels, inputSize[3], outputSize[3];
    // The table has, for each axis from there on, the index and the weight of each tap.
    int tapsAt[3], width[3];
    FIRST_GROUP;
};
#include "sample.glsl"

int tap(int axis, int k) { return tapsAt[axis] + 2 * (place[axis] * width[axis] + k); }

void main() {
    if (threadIndex() >= count) return;
    locate();
    float sum = 0;
    for (int i = 0; i < width[0]; i++) {
        for (int j = 0; j < width[1]; j++) {
            for (int k = 0; k < width[2]; k++) {
                int d = tap(0, i), h = tap(1, j), w = tap(2, k);
                sum += tableFloat(d + 1) * tableFloat(h + 1) * tableFloat(w + 1) * fetch(table[d], table[h], table[w]);
            }
        }
    }
    result[threadIndex()] = sum;
}
