// driver.Conv as a tiled product of positions by output channels, whose left matrix is never stored.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "window.glsl"
#include "tile.glsl"

void main() {
    int group = groupIndex();
    int left = peel(group, (outputs + COLUMNS - 1) / COLUMNS) * COLUMNS;
    int top = peel(group, (positions + THREADS - 1) / THREADS) * THREADS;
    if (group >= groups) return;

    ivec4 place = locate(min(top + localIndex(), positions - 1));
    int column = min(left + fetchedColumn(), outputs - 1);
    ivec3 tap = ivec3(0);
    for (int t = 0; t < taps(); t++, tap = nextTap(tap)) {
        int at = source(place, tap, group);
        for (int first = 0; first < inputs; first += DEPTH) {
            [[unroll]] for (int i = 0; i < DEPTH; i++) leftTile[i][localIndex()] = at >= 0 && first + i < inputs ? x[at + first + i] : 0;
            [[unroll]] for (int i = 0; i < RIGHT_SHARE; i++) {
                int term = first + fetchedTerm(i);
                rightTile[fetchedTerm(i)][fetchedColumn()] = term < inputs ? weight(group, term, column, t) : 0;
            }
            accumulate();
        }
    }
    int channel = group * outputs + left;
    finishTile(ivec2(positions - top, outputs - left), top * groups * outputs + channel, groups * outputs, channel);
}
