// driver.GEMM for too few rows to fill a tile. A workgroup takes some quads of one row, and divides the terms among its threads.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "matrices.glsl"

const int QUADS = 8, SLICES = THREADS / QUADS;
shared vec4 partials[SLICES][QUADS];

void main() {
    if (groupIndex() >= groups) return;
    locate(1, 4 * QUADS);
    int me = localIndex();
    int quad = rightRunsAlongTerms() ? me / SLICES : me % QUADS, slice = rightRunsAlongTerms() ? me % SLICES : me / QUADS;
    vec4 sums = vec4(0);
    for (int term = slice; term < k; term += SLICES) sums = fma(vec4(aAt(start.x + top * aRow + term * aColumn)), fetchRight(term, 4 * quad), sums);
    partials[slice][quad] = sums;
    barrier();

    int column = left + 4 * me;
    if (me >= QUADS || column >= n) return;
    sums = vec4(0);
    [[dont_unroll]] for (int i = 0; i < SLICES; i++) sums += partials[i][me];
    finish(start.z + top * resultRow + column, column, n - column, sums);
}
