// driver.Attention for a tile of ROWS queries, BLOCK keys at a time, through under 15 KiB of shared memory.
// The threads stand DOWN by ACROSS. Each has four queries, which lie DOWN apart, and their scores for four adjacent keys.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "attention.glsl"

const int DOWN = THREADS / ACROSS, ROWS = 4 * DOWN, BLOCK = 4 * ACROSS, TERMS = 16;
// The value of driver.Hidden.
const float HIDDEN = -1e8;

// operands holds TERMS of each query and then of each key, or else some rows of values. The padding spreads quads over the banks.
const int Q_PITCH = ROWS + 2, K_PITCH = BLOCK + 2, K_START = TERMS / 4 * Q_PITCH, WEIGHTS_PITCH = ROWS + 1;
shared vec4 operands[K_START + TERMS / 4 * K_PITCH];
shared vec4 weights[ACROSS * WEIGHTS_PITCH];
// The last even and odd block that some thread has needed.
shared int needed[2];

int down() { return localIndex() / ACROSS; }
int across() { return localIndex() % ACROSS; }

// The components of these two are the thread's queries. Its total is that of its own keys.
vec4 largest = vec4(-LARGEST), total = vec4(0);
vec4 scores[4], sums[4 * MAX_WIDTH];

// readMask starts the scores from the mask, and reports whether any of them can have weight.
bool readMask(int first) {
    bool visible = false;
    [[unroll]] for (int i = 0; i < 4; i++) {
        int query = min(top + down() + i * DOWN, queries - 1);
        [[unroll]] for (int j = 0; j < 4; j++) {
            scores[i][j] = maskAt(query, min(first + 4 * across() + j, endKey - 1));
            visible = visible || isNaN(scores[i][j]) || scores[i][j] > HIDDEN || largest[i] <= HIDDEN / 10;
        }
    }
    return visible;
}

// anyThread reports whether a block is visible to some thread of the workgroup.
bool anyThread(int block, bool visible) {
    if (visible) atomicMax(needed[block & 1], block);
    barrier();
    return needed[block & 1] == block;
}

// shareTerms reads along whichever way the keys are adjacent in memory. It stores each thread's keys ACROSS apart.
void shareTerms(int first, int term) {
    int me = localIndex(), key = kRow == 1 ? me % BLOCK : me / 4, quad = kRow == 1 ? me / BLOCK : me % 4;
    vec4 ofKey = fetchK(first + key, endKey, term + 4 * quad), ofQueries[2];
    [[unroll]] for (int i = 0; i < 2; i++) ofQueries[i] = scale * fetchQ(top + me / 4 + i * ROWS / 2, queries, term + me % 4 * 4);
    barrier();
    operands[K_START + quad * K_PITCH + key % 4 * ACROSS + key / 4] = ofKey;
    [[unroll]] for (int i = 0; i < 2; i++) operands[me % 4 * Q_PITCH + me / 4 + i * ROWS / 2] = ofQueries[i];
    barrier();
}

// score adds the products to the mask only once they are summed, since a large mask would round each of them away.
void score(int first) {
    vec4 products[4] = vec4[](vec4(0), vec4(0), vec4(0), vec4(0));
    for (int term = 0; term < depth; term += TERMS) {
        shareTerms(first, term);
        [[dont_unroll]] for (int quad = 0; quad < min(TERMS, depth - term + 3) / 4; quad++) {
            mat4 ofKeys;
            [[unroll]] for (int j = 0; j < 4; j++) ofKeys[j] = operands[K_START + quad * K_PITCH + j * ACROSS + across()];
            [[unroll]] for (int i = 0; i < 4; i++) products[i] += operands[quad * Q_PITCH + down() + i * DOWN] * ofKeys;
        }
    }
    [[unroll]] for (int i = 0; i < 4; i++) scores[i] += products[i];
}

// exchange lets each thread read a quad of every thread in its row.
void exchange(vec4 own) {
    barrier();
    weights[across() * WEIGHTS_PITCH + down()] = own;
    barrier();
}

vec4 exchanged(int thread) { return weights[thread * WEIGHTS_PITCH + down()]; }

// weigh turns the scores into shared weights, and scales what has been summed to their new maximum.
void weigh(int first) {
    bvec4 exists = lessThan(first + 4 * across() + QUAD, ivec4(endKey));
    vec4 highest = largest;
    [[unroll]] for (int i = 0; i < 4; i++) {
        vec4 s = mix(vec4(-LARGEST), scores[i], exists);
        highest[i] = max(highest[i], max(max(s.x, s.y), max(s.z, s.w)));
    }
    exchange(highest);
    [[unroll]] for (int thread = 0; thread < ACROSS; thread++) highest = max(highest, exchanged(thread));
    barrier();
    [[unroll]] for (int i = 0; i < 4; i++) {
        float shrink = weight(largest[i], highest[i]);
        vec4 w;
        [[unroll]] for (int j = 0; j < 4; j++) w[j] = exists[j] ? weight(scores[i][j], highest[i]) : 0;
        weights[across() * WEIGHTS_PITCH + down() + i * DOWN] = w;
        total[i] = total[i] * shrink + (w.x + w.y + w.z + w.w);
        [[unroll]] for (int j = 0; j < WIDTH; j++) sums[i * WIDTH + j] *= shrink;
    }
    largest = highest;
}

// addValues passes the block's values through shared memory, two quads for each thread at a time.
void addValues(int first) {
    const int QUADS = ACROSS * WIDTH, KEYS = BLOCK / WIDTH;
    [[dont_unroll]] for (int key = 0; key < BLOCK; key += 4) {
        if (key % KEYS == 0) {
            vec4 values[2];
            [[unroll]] for (int i = 0; i < 2; i++) {
                int slot = i * THREADS + localIndex();
                values[i] = fetchV(first + key + slot / QUADS, endKey, left + slot % QUADS * 4);
            }
            barrier();
            [[unroll]] for (int i = 0; i < 2; i++) operands[i * THREADS + localIndex()] = values[i];
            barrier();
        }
        [[unroll]] for (int j = 0; j < WIDTH; j++) {
            mat4 values;
            [[unroll]] for (int n = 0; n < 4; n++) values[n] = operands[(key % KEYS + n) * QUADS + j * ACROSS + across()];
            [[unroll]] for (int i = 0; i < 4; i++) sums[i * WIDTH + j] += values * weights[key / 4 * WEIGHTS_PITCH + down() + i * DOWN];
        }
    }
}

void main() {
    locate(ROWS);
    if (localIndex() < 2) needed[localIndex()] = -1;
    barrier();
    [[unroll]] for (int i = 0; i < 4 * WIDTH; i++) sums[i] = vec4(0);
    for (int first = firstKey; first < endKey; first += BLOCK) {
        bool visible = readMask(first);
        if (has(HAS_MASK)) visible = anyThread(first / BLOCK, visible);
        if (visible) { // under a causal mask, half of the blocks are not
            score(first);
            weigh(first);
            addValues(first);
        }
    }
    exchange(total);
    total = vec4(0);
    [[unroll]] for (int thread = 0; thread < ACROSS; thread++) total += exchanged(thread);
    [[unroll]] for (int i = 0; i < 4; i++) {
        [[unroll]] for (int j = 0; j < WIDTH; j++) {
            finish(top + down() + i * DOWN, left + 4 * (j * ACROSS + across()), sums[i * WIDTH + j], largest[i], total[i]);
        }
    }
}
