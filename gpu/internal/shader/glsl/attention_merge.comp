// The end of a driver.Attention whose keys were divided into shares: a thread for each element of the result.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "attention.glsl"

READ(2, float, parts);

void main() {
    head = threadIndex();
    int column = peel(head, valueDepth), query = peel(head, queries);
    if (head >= heads) return;
    walk(head);
    countKeys();
    float largest = -LARGEST, total = 0, sum = 0;
    for (int i = 0; i < shares; i++) largest = max(largest, parts[partAt(query, i) + valueDepth]);
    for (int i = 0; i < shares; i++) {
        int at = partAt(query, i);
        float shrink = weight(parts[at + valueDepth], largest);
        sum += shrink * parts[at + column];
        total += shrink * parts[at + valueDepth + 1];
    }
    result[offsets[RESULT] + query * resultRow + column] = normalized(sum, total);
}
