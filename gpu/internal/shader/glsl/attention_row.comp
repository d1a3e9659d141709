// driver.Attention for too few queries to fill a tile, as when decoding. A workgroup takes one query, and THREADS keys
// at a time. It reads keys and values once and from where they lie, SLICES rows together with ACROSS threads on each.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "attention.glsl"

// The workgroup is one team.
const int team = THREADS, lanes = 1;
#include "team.glsl"

const int SLICES = THREADS / ACROSS, PITCH = ACROSS + 1;
shared float products[THREADS * PITCH];
shared float weights[THREADS];
shared vec4 slices[THREADS];

float largest = -LARGEST, total = 0;
vec4 sums[MAX_WIDTH];

// score returns the product of the query with this thread's key. It reads along whichever way the keys are adjacent in memory.
float score(int first) {
    int me = localIndex(), slice = kRow == 1 ? me % SLICES : me / ACROSS, across = kRow == 1 ? me / SLICES : me % ACROSS;
    float own[ACROSS];
    [[unroll]] for (int i = 0; i < ACROSS; i++) own[i] = 0;
    for (int term = 4 * across; term < depth; term += 4 * ACROSS) {
        vec4 ofQuery = scale * fetchQ(top, queries, term);
        [[unroll]] for (int i = 0; i < ACROSS; i++) own[i] += dot(ofQuery, fetchK(first + slice + i * SLICES, endKey, term));
    }
    [[unroll]] for (int i = 0; i < ACROSS; i++) products[(slice + i * SLICES) * PITCH + across] = own[i];
    barrier();
    float sum = 0;
    [[unroll]] for (int i = 0; i < ACROSS; i++) sum += products[me * PITCH + i];
    return sum;
}

// weigh turns the scores into shared weights, and scales what has been summed to their new maximum.
void weigh(int key, float product) {
    float own = key < endKey ? product + maskAt(top, key) : -LARGEST;
    float highest = together(MAXIMUM, max(own, largest)), shrink = weight(largest, highest);
    own = key < endKey ? weight(own, highest) : 0;
    weights[localIndex()] = own;
    total = total * shrink + own;
    [[unroll]] for (int j = 0; j < WIDTH; j++) sums[j] *= shrink;
    largest = highest;
    barrier();
}

int columnOf(int quad) { return left + 4 * (quad * ACROSS + localIndex() % ACROSS); }

void addValues(int first) {
    for (int key = localIndex() / ACROSS; key < min(THREADS, endKey - first); key += SLICES) {
        [[unroll]] for (int j = 0; j < WIDTH; j++) sums[j] += weights[key] * fetchV(first + key, endKey, columnOf(j));
    }
}

void main() {
    locate(1);
    int me = localIndex();
    [[unroll]] for (int j = 0; j < WIDTH; j++) sums[j] = vec4(0);
    for (int first = firstKey; first < endKey; first += THREADS) {
        weigh(first + me, score(first));
        addValues(first);
    }
    total = together(SUM, total);
    [[unroll]] for (int j = 0; j < WIDTH; j++) {
        slices[me] = sums[j];
        barrier();
        if (me < ACROSS) {
            vec4 sum = vec4(0);
            [[dont_unroll]] for (int i = 0; i < SLICES; i++) sum += slices[i * ACROSS + me];
            finish(top, columnOf(j), sum, largest, total);
        }
        barrier();
    }
}
