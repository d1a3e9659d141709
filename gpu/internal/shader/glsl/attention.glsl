// What the shaders for driver.Attention share. None stores its scores: it goes through the keys a block at a time, and
// keeps for each query the largest score so far, and the sums of the weights and weighted values relative to that.
// The keys may be divided into shares. The results of those are then kept apart, for attention_merge.comp.

// A thread sums WIDTH quads of a query's values, which lie ACROSS quads apart.
layout(constant_id = 0) const int WIDTH = 1;
const int MAX_WIDTH = 4, ACROSS = 8, COLUMNS = 4 * ACROSS * WIDTH;

layout(push_constant) uniform Push {
    // heads counts those of the whole batch.
    int heads, queries, depth, valueDepth, shares, shareLength;
    float scale;
    int flags;
    int qRow, qColumn, kRow, kColumn, vRow, vColumn, maskRow, maskColumn, resultRow;
    int rank, viewsAt;
    // The number of keys, unless the step has a cache; and the extents of that.
    int mostKeys, kExtent, vExtent, maskExtent;
    int faultAt;
    FIRST_GROUP;
};
const int HAS_MASK = 1, HAS_K_END = 2, HAS_V_END = 4, HAS_MASK_END = 8, CACHED = 16, Q_IN_QUADS = 32, K_IN_QUADS = 64, V_IN_QUADS = 128;
bool has(int flag) { return (flags & flag) != 0; }

WRITE(1, float, result);
READ(2, float, q);
READ(2, vec4, qQuads);
READ(3, float, k);
READ(3, vec4, kQuads);
READ(4, float, v);
READ(4, vec4, vQuads);
READ(5, float, mask);
READ(6, ivec2, kEnd);
READ(7, ivec2, vEnd);
READ(8, ivec2, maskEnd);

#include "fault.glsl"
#include "math.glsl"

// The views, in the order of offsets.
const int RESULT = 0, Q = 1, K = 2, V = 3, MASK = 4, VIEWS = 5;
#include "walk.glsl"

// FETCH defines a function that reads a quad of a row of a head's matrix, with zeros past its edges.
#define FETCH(name, array, VIEW, IN_QUADS, columns) vec4 name(int row, int rows, int column) { \
    int at = offsets[VIEW] + row * array##Row; \
    if (row >= rows || column >= columns) return vec4(0); \
    if (has(IN_QUADS)) return array##Quads[(at + column) >> 2]; \
    ivec4 places = at + min(column + QUAD, columns - 1) * array##Column; \
    return mix(vec4(0), PICK(array, places), lessThan(column + QUAD, ivec4(columns))); \
}
FETCH(fetchQ, q, Q, Q_IN_QUADS, depth)
FETCH(fetchK, k, K, K_IN_QUADS, depth)
FETCH(fetchV, v, V, V_IN_QUADS, valueDepth)

int keys, maskStep;

// countKeys sets those two. A cache whose parts do not fit together fails the run, and has no keys.
void countKeys() {
    keys = mostKeys;
    maskStep = maskColumn;
    if (!has(CACHED)) return;
    ivec2 kBound = ivec2(kExtent, 0), vBound = ivec2(vExtent, 0), maskBound = ivec2(maskExtent, 0);
    if (has(HAS_K_END)) kBound = kEnd[0];
    if (has(HAS_V_END)) vBound = vEnd[0];
    if (has(HAS_MASK_END)) maskBound = maskEnd[0];
    int masked = sliceBound(maskBound, maskExtent);
    keys = sliceBound(kBound, kExtent);
    if (masked == 1) maskStep = 0;
    if (keys == sliceBound(vBound, vExtent) && (masked == keys || masked == 1)) return;
    fail(kBound, vBound, maskBound);
    keys = 0;
}

// The workgroup's part: a head, its first query and column of values, and a share of the keys.
int head, top, left, share, firstKey, endKey;

void locate(int rows) {
    head = groupIndex();
    left = peel(head, (valueDepth + COLUMNS - 1) / COLUMNS) * COLUMNS;
    top = peel(head, (queries + rows - 1) / rows) * rows;
    share = peel(head, shares);
    walk(head);
    countKeys();
    firstKey = share * shareLength;
    endKey = min(firstKey + shareLength, keys);
}

float maskAt(int query, int key) { return has(HAS_MASK) ? mask[offsets[MASK] + query * maskRow + key * maskStep] : 0; }

// weight returns exp(score - largest). The largest score starts from -LARGEST, so that it is never an infinite mask.
float weight(float score, float largest) { return score < largest - 64 ? 0 : exponential(score - largest); }

// Where every key has an infinite mask, the softmax has no value.
float normalized(float sum, float total) { return total != 0 || isNaN(total) ? sum / total : keys == 0 ? 0 : NAN; }

// A query's result for one share is its sums, then its largest score and the total of its weights.
int partAt(int query, int part) { return ((head * queries + query) * shares + part) * (valueDepth + 2); }

void finish(int query, int column, vec4 sums, float largest, float total) {
    if (query >= queries) return;
    int at = shares > 1 ? partAt(query, share) : offsets[RESULT] + query * resultRow;
    [[unroll]] for (int i = 0; i < 4; i++) {
        if (column + i < valueDepth) result[at + column + i] = shares > 1 ? sums[i] : normalized(sums[i], total);
    }
    if (shares == 1 || column > 0) return;
    result[at + valueDepth] = largest;
    result[at + valueDepth + 1] = total;
}
