// The first stage of driver.TopK: a bitonic sort of ENTRIES in shared memory, which are one span or several short ones.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "topk.glsl"

const int ENTRIES = 1024;
shared uvec2 keys[ENTRIES];
shared uint positions[ENTRIES];

uvec3 entryAt(int slot) { return uvec3(keys[slot], positions[slot]); }

void put(int slot, uvec3 entry) {
    keys[slot] = entry.xy;
    positions[slot] = entry.z;
}

// locate returns the line and the position that a slot starts with.
ivec2 locate(int slot) {
    int line = groupIndex() * (ENTRIES / span) + slot / span, run = peel(line, runs);
    return ivec2(line, run * span + slot % span);
}

bool exists(ivec2 at) { return at.x < lines && at.y < extent; }

// order compares each slot that has a bit clear with the one that differs from it in some bits.
void order(int bit, int differing) {
    for (int pair = localIndex(); pair < ENTRIES / 2; pair += THREADS) {
        int low = 2 * pair - (pair & bit - 1), high = low ^ differing;
        uvec3 a = entryAt(low), b = entryAt(high);
        if (before(b, a)) {
            put(low, b);
            put(high, a);
        }
    }
    barrier();
}

void main() {
    for (int slot = localIndex(); slot < ENTRIES; slot += THREADS) {
        ivec2 at = locate(slot);
        uvec2 key = LAST_KEY;
        if (exists(at)) key = keyOf(load(place(at.x, at.y, extent), SIZE)) ^ (smallest ? 0u : ~0u);
        put(slot, uvec3(key, at.y));
    }
    barrier();
    for (int sorted = 1; sorted < span; sorted *= 2) {
        for (int bit = sorted; bit > 0; bit /= 2) order(bit, bit == sorted ? 2 * bit - 1 : bit);
    }
    for (int slot = localIndex(); slot < ENTRIES; slot += THREADS) {
        ivec2 at = locate(slot);
        if (exists(at)) keep(at.x, at.y / span, slot % span, entryAt(slot));
    }
}
