// driver.Conv as a tiled GEMM of positions by output channels, whose left matrix is never stored.
// If there are several groups, each has whole quads of outputs.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "window.glsl"
#include "tile.glsl"

int group, left;
// The output position of each quad that this thread fetches.
ivec4 places[MAX_SHARE];

bool leftRunsAlongTerms() { return true; }
bool rightRunsAlongTerms() { return false; }

// termSource returns where a term lies in x, or -1 if it is zero.
int termSource(ivec4 place, int term) {
    int channel = peel(term, max(inputs, 1)), w = peel(term, size[2]), h = peel(term, size[1]);
    int at = source(place, ivec3(term, h, w));
    return at < 0 || term >= size[0] || inputs == 0 ? -1 : at + group * inputs + channel;
}

vec4 fetchLeft(int share, int term) {
    vec4 quad = vec4(0);
    if (IN_QUADS) {
        int at = termSource(places[share], term);
        return at < 0 ? quad : xQuads[at >> 2];
    }
    [[unroll]] for (int i = 0; i < 4; i++) {
        int at = termSource(places[share], term + i);
        if (at >= 0) quad[i] = x[at];
    }
    return quad;
}

vec4 fetchRight(int term, int column) {
    return term < taps() * inputs && left + column < outputs ? weights(term, group * outputs + left + column) : vec4(0);
}

void main() {
    group = groupIndex();
    left = peel(group, (outputs + COLUMNS - 1) / COLUMNS) * COLUMNS;
    int top = peel(group, (positions + ROWS - 1) / ROWS) * ROWS;
    if (group >= groups) return;
    [[unroll]] for (int i = 0; i < LEFT_SHARE; i++) places[i] = locate(min(top + leftSlot(i).x, positions - 1));

    multiply(taps() * inputs);
    int channel = group * outputs + left;
    finishTile(ivec2(positions - top, outputs - left), top * channels() + channel, channels(), channel);
}
