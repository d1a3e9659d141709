// driver.Conv with a thread for each quad of results, for groups too narrow to fill a tile, such as depthwise ones.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "window.glsl"

ivec3 nextTap(ivec3 tap) {
    if (++tap.z < size[2]) return tap;
    return tap.y + 1 < size[1] ? ivec3(tap.x, tap.y + 1, 0) : ivec3(tap.x + 1, 0, 0);
}

void main() {
    int position = threadIndex();
    int channel = 4 * peel(position, (channels() + 3) >> 2);
    if (position >= positions) return;

    ivec4 place = locate(position), firstInputs = min(channel + QUAD, channels() - 1) / outputs * inputs;
    ivec3 tap = ivec3(0);
    vec4 sums = vec4(0);
    for (int term = 0, from = 0; term < taps() * inputs; term++) {
        int at = source(place, tap);
        ivec4 places = at + firstInputs + from;
        if (at >= 0) sums = fma(IN_QUADS ? xQuads[places.x >> 2] : PICK(x, places), weights(term, channel), sums);
        if (++from == inputs) {
            from = 0;
            tap = nextTap(tap);
        }
    }
    finish(position * channels() + channel, channel, channels() - channel, sums);
}
