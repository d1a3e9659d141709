// driver.Softmax.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Push {
    int lines, extent, inner, team, lanes;
    bool logarithmic;
    FIRST_GROUP;
};
WRITE(1, float, result);
READ(2, float, x);

#include "math.glsl"
#include "team.glsl"

// Paddle clamps x - max.
float shifted(int at, float largest) { return x[at] < largest - 64 ? -64 : x[at] - largest; }

void main() {
    int outer = lineIndex();
    int column = peel(outer, inner), start = outer * extent * inner + column;
    int first = start + member() * inner, end = lineIndex() < lines ? start + extent * inner : 0, stride = team * inner;

    float largest = start < end ? x[start] : 0, sum = 0;
    for (int at = first; at < end; at += stride) largest = maxOrNaN(largest, x[at]);
    largest = together(MAXIMUM, largest);
    for (int at = first; at < end; at += stride) sum += exponential(shifted(at, largest));
    sum = together(SUM, sum);
    float logSum = logarithm(sum);
    for (int at = first; at < end; at += stride) result[at] = logarithmic ? shifted(at, largest) - logSum : exponential(shifted(at, largest)) / sum;
}
