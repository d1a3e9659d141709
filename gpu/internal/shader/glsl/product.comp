// driver.Product, in tiles.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Push {
    int flags, activation;
    float alpha, beta, scale, shift;
    int groups, m, n, k;
    int aRow, aColumn, bRow, bColumn, resultRow;
    // Whether each row of a matrix is made of whole quads.
    bool aInQuads, bInQuads;
    // The table has, from there on, the offsets of a, b and the result; then an extent and three strides for each batch axis.
    int batchRank, batchAt;
};
READ(2, float, a);
READ(2, vec4, aQuads);
READ(3, float, b);
READ(3, vec4, bQuads);

#include "epilogue.glsl"
#define HEIGHT_ID 0
#include "tile.glsl"

// The corner of the tile, and the offsets of the three matrices.
int top, left;
ivec3 start;

bool leftRunsAlongTerms() { return aRow != 1; }
bool rightRunsAlongTerms() { return bRow == 1; }

vec4 fetchLeft(int share, int term) {
    int row = top + leftSlot(share).x, at = start.x + row * aRow;
    if (row >= m || term >= k) return vec4(0);
    if (aInQuads) return aQuads[(at + term) >> 2];
    ivec4 places = at + min(term + QUAD, k - 1) * aColumn;
    return mix(vec4(0), PICK(a, places), lessThan(term + QUAD, ivec4(k)));
}

vec4 fetchRight(int term, int column) {
    int at = start.y + term * bRow;
    if (left + column >= n || term >= k) return vec4(0);
    if (bInQuads) return bQuads[(at + left + column) >> 2];
    ivec4 places = at + min(left + column + QUAD, n - 1) * bColumn;
    return PICK(b, places);
}

ivec3 tableTriple(int at) { return ivec3(table[at], table[at + 1], table[at + 2]); }

void main() {
    int index = groupIndex();
    if (index >= groups) return;
    left = peel(index, (n + COLUMNS - 1) / COLUMNS) * COLUMNS;
    top = peel(index, (m + ROWS - 1) / ROWS) * ROWS;
    start = tableTriple(batchAt);
    for (int axis = 0, at = batchAt + 3; axis < batchRank; axis++, at += 4) start += peel(index, table[at]) * tableTriple(at + 1);

    multiply(k);
    finishTile(ivec2(m - top, n - left), start.z + top * resultRow + left, resultRow, left);
}
