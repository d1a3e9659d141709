// driver.Norm.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Push {
    int lines, extent, inner, team, lanes;
    int operands;
    bool rms;
    float epsilon;
    FIRST_GROUP;
};
const int HAS_SCALE = 1, HAS_BIAS = 2, HAS_MEAN = 4, HAS_VARIANCE = 8;
WRITE(1, float, result);
READ(2, float, x);
READ(3, float, scale);
READ(4, float, bias);
WRITE(5, float, means);
WRITE(6, float, variances);

#include "team.glsl"

void main() {
    int row = lineIndex(), start = row * extent, end = row < lines ? extent : 0;
    float sum = 0, squares = 0;
    for (int i = member(); i < end && !rms; i += team) sum += x[start + i];
    float mean = together(SUM, sum) / extent;
    for (int i = member(); i < end; i += team) {
        float deviation = x[start + i] - mean;
        squares += deviation * deviation;
    }
    float variance = together(SUM, squares) / extent, factor = 1 / sqrt(variance + epsilon);
    for (int i = member(); i < end; i += team) {
        float value = (x[start + i] - mean) * factor;
        if ((operands & HAS_SCALE) != 0) value *= scale[i];
        if ((operands & HAS_BIAS) != 0) value += bias[i];
        result[start + i] = value;
    }
    if (row >= lines || member() > 0) return;
    if ((operands & HAS_MEAN) != 0) means[row] = mean;
    if ((operands & HAS_VARIANCE) != 0) variances[row] = variance;
}
