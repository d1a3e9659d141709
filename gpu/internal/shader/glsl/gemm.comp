// driver.GEMM, in tiles.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "matrices.glsl"
#include "tile.glsl"

bool leftRunsAlongTerms() { return aRow != 1; }

vec4 fetchLeft(int share, int term) {
    int row = top + leftSlot(share).x, at = start.x + row * aRow;
    if (row >= m || term >= k) return vec4(0);
    if (aInQuads) return aQuad((at + term) >> 2);
    ivec4 places = at + min(term + QUAD, k - 1) * aColumn;
    return mix(vec4(0), aPick(places), lessThan(term + QUAD, ivec4(k)));
}

void main() {
    if (groupIndex() >= groups) return;
    locate(ROWS, COLUMNS);
    multiply(k);
    finishTile(ivec2(m - top, n - left), start.z + top * resultRow + left, resultRow, left);
}
