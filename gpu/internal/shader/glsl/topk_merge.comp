// A later stage of driver.TopK: a thread for each entry, whose new rank is its own plus the one that it would have in the other run of its pair.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "topk.glsl"

READ(5, uvec4, earlier);

int lengthOf(int run) { return clamp(extent - run * (span / 2), 0, min(k, span / 2)); }

void main() {
    int pitch = min(k, span / 2), earlierRuns = (extent - 1) / (span / 2) + 1;
    int line = threadIndex(), rank = peel(line, pitch), run = peel(line, earlierRuns);
    if (line >= lines || rank >= lengthOf(run)) return;
    uvec3 entry = earlier[threadIndex()].xyz;
    int other = (line * earlierRuns + (run ^ 1)) * pitch, low = 0, high = lengthOf(run ^ 1);
    while (low < high) {
        int middle = (low + high) / 2;
        if (before(earlier[other + middle].xyz, entry)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    keep(line, run / 2, rank + low, entry);
}
