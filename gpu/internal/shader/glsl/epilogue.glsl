// driver.Epilogue, on quads: four adjacent results. The push constants that it names come first.
#include "math.glsl"

// ALIGNED says that each quad of results is whole, and lies at a multiple of 4.
const int HAS_SCALE = 1, HAS_BIAS = 2, HAS_RESIDUAL = 4, ALIGNED = 8;

WRITE(1, float, result);
WRITE(1, vec4, resultQuads);
READ(4, vec4, scaleQuads);
READ(5, vec4, biasQuads);
READ(6, float, residual);
READ(6, vec4, residualQuads);

vec4 finished(vec4 sums) {
    [[unroll]] for (int i = 0; i < 4; i++) sums[i] = activate(activation, sums[i], alpha, beta);
    return sums * scale + shift;
}

// finish stores the first count of the sums of the channels from a multiple of 4 on.
void finish(int at, int channel, int count, vec4 sums) {
    bool aligned = (flags & ALIGNED) != 0;
    if ((flags & HAS_SCALE) != 0) sums *= scaleQuads[channel >> 2];
    if ((flags & HAS_BIAS) != 0) sums += biasQuads[channel >> 2];
    if ((flags & HAS_RESIDUAL) != 0) {
        ivec4 places = at + min(QUAD, count - 1);
        sums += aligned ? residualQuads[at >> 2] : PICK(residual, places);
    }
    sums = finished(sums);
    if (aligned) {
        resultQuads[at >> 2] = sums;
        return;
    }
    [[unroll]] for (int i = 0; i < 4; i++) {
        if (i < count) result[at + i] = sums[i];
    }
}
