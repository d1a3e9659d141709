// driver.Product, in tiles.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Push {
    int operands;
    float alpha, beta, scale, shift;
    int groups, m, n, k;
    int aRow, aColumn, bRow, bColumn, resultRow;
    // The table has, from there on, the offsets of a, b and the result; then an extent and three strides for each batch axis.
    int batchRank, batchAt;
};
READ(2, float, a);
READ(3, float, b);

#include "epilogue.glsl"
#include "tile.glsl"

ivec3 tableTriple(int at) { return ivec3(table[at], table[at + 1], table[at + 2]); }

void main() {
    int index = groupIndex();
    if (index >= groups) return;
    int left = peel(index, (n + COLUMNS - 1) / COLUMNS) * COLUMNS;
    int top = peel(index, (m + THREADS - 1) / THREADS) * THREADS;
    ivec3 start = tableTriple(batchAt);
    for (int axis = 0, at = batchAt + 3; axis < batchRank; axis++, at += 4) start += peel(index, table[at]) * tableTriple(at + 1);

    // Rows and columns past the edge repeat the last one, and are not stored.
    int aAt = start.x + min(top + localIndex(), m - 1) * aRow;
    int bAt = start.y + min(left + fetchedColumn(), n - 1) * bColumn;
    for (int first = 0; first < k; first += DEPTH) {
        [[unroll]] for (int i = 0; i < DEPTH; i++) leftTile[i][localIndex()] = first + i < k ? a[aAt + (first + i) * aColumn] : 0;
        [[unroll]] for (int i = 0; i < RIGHT_SHARE; i++) {
            int term = first + fetchedTerm(i);
            rightTile[fetchedTerm(i)][fetchedColumn()] = term < k ? b[bAt + term * bRow] : 0;
        }
        accumulate();
    }
    finishTile(ivec2(m - top, n - left), start.z + top * resultRow + left, resultRow, left);
}
