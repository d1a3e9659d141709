// driver.Conv with a thread for each result, for groups too narrow to fill a tile, such as depthwise ones.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "window.glsl"

void main() {
    int position = threadIndex();
    int to = peel(position, outputs), group = peel(position, groups);
    if (position >= positions) return;

    ivec4 place = locate(position);
    ivec3 tap = ivec3(0);
    float sum = 0;
    for (int t = 0; t < taps(); t++, tap = nextTap(tap)) {
        int at = source(place, tap, group);
        if (at < 0) continue;
        for (int from = 0; from < inputs; from++) sum = fma(x[at + from], weight(group, from, to, t), sum);
    }
    finish(threadIndex(), group * outputs + to, sum);
}
