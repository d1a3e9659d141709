// What both shaders for driver.GEMM share.
layout(push_constant) uniform Push {
    int flags, activation;
    float alpha, beta, scale, shift;
    int groups, m, n, k;
    int aRow, aColumn, bRow, bColumn, resultRow;
    // Whether each row of a matrix is made of whole quads.
    bool aInQuads, bInQuads;
    // The table has, from there on, the offsets of a, b and the result; then an extent and three strides for each batch axis.
    int batchRank, batchAt;
    FIRST_GROUP;
};

#include "stored.glsl"
STORED(2, 0, a)
STORED(3, 1, b)

#include "epilogue.glsl"

// The corner of the workgroup's part of the result, and the offsets of the three matrices.
int top, left;
ivec3 start;

ivec3 tableTriple(int at) { return ivec3(table[at], table[at + 1], table[at + 2]); }

void locate(int rows, int columns) {
    int index = groupIndex();
    left = peel(index, (n + columns - 1) / columns) * columns;
    top = peel(index, (m + rows - 1) / rows) * rows;
    start = tableTriple(batchAt);
    for (int axis = 0, at = batchAt + 3; axis < batchRank; axis++, at += 4) start += peel(index, table[at]) * tableTriple(at + 1);
}

bool rightRunsAlongTerms() { return bRow == 1; }

vec4 fetchRight(int term, int column) {
    int at = start.y + term * bRow;
    if (left + column >= n || term >= k) return vec4(0);
    if (bInQuads) return bQuad((at + left + column) >> 2);
    ivec4 places = at + min(left + column + QUAD, n - 1) * bColumn;
    return bPick(places);
}
