// One stage of driver.Reduce: [outer, extent, inner] to [outer, chunks, inner].
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_samplerless_texture_functions : require
#include "common.glsl"

layout(constant_id = 0) const int REDUCTION = 0;
layout(push_constant) uniform Push {
    int lines, extent, inner, team, lanes;
    int chunks, chunkLength;
    bool isFirst, isLast;
    float divisor;
    FIRST_GROUP;
};
// A search passes pairs of a value and its position between stages, and ends with 64-bit positions.
WRITE(1, uint, result);
READ(2, float, x);
READ(2, vec4, xQuads);
// As many of the quads as the device allows. Lavapipe reads these far faster, and a GPU through its texture cache.
layout(binding = 10) uniform textureBuffer xTexels;

#include "team.glsl"

// What a member's share starts from. For a maximum or minimum that is one of the values, which may count twice.
float seed;

float seedAt(int at, bool exists) {
    if (REDUCTION != MAXIMUM && REDUCTION != MINIMUM) return REDUCTION == PROD ? 1 : 0;
    if (exists) return x[at];
    return REDUCTION == MAXIMUM ? -INFINITY : INFINITY;
}

float folded(float value, float term) {
    if (isFirst) term = REDUCTION == SUM_ABS ? abs(term) : REDUCTION == SUM_SQUARES ? term * term : term;
    return combine(REDUCTION, value, term);
}

vec4 folded(vec4 values, vec4 terms) {
    [[unroll]] for (int j = 0; j < 4; j++) values[j] = folded(values[j], terms[j]);
    return values;
}

// foldSpaced returns this member's share of the values from first up to end.
float foldSpaced(int start, int first, int end) {
    float value = seed;
    for (int i = first + member(); i < end; i += team) value = folded(value, x[start + i * inner]);
    return value;
}

// foldAdjacent is foldSpaced with an inner of 1. It reads quads, but for the values at either end that fill none.
float foldAdjacent(int start, int first, int end) {
    int from = start + first, to = start + max(first, end);
    int firstQuad = (from + 3) >> 2, endQuad = max(to >> 2, firstQuad);
    vec4 values = vec4(seed);
    int i = firstQuad + member();
    for (int endTexel = min(endQuad, textureSize(xTexels)); i < endTexel; i += team) values = folded(values, texelFetch(xTexels, i));
    for (; i < endQuad; i += team) values = folded(values, xQuads[i]);
    float ends = combine(REDUCTION, foldSpaced(0, from, min(4 * firstQuad, to)), foldSpaced(0, 4 * endQuad, to));
    [[unroll]] for (int j = 0; j < 4; j++) ends = combine(REDUCTION, ends, values[j]);
    return ends;
}

void fold(int start, int first, int end) {
    seed = seedAt(start + first * inner, first < end);
    float value = together(REDUCTION, inner == 1 ? foldAdjacent(start, first, end) : foldSpaced(start, first, end));
    if (lineIndex() < lines && member() == 0) result[lineIndex()] = floatBitsToUint(REDUCTION == MEAN && isLast ? value / divisor : value);
}

// Positions travel as floats, which hold all that a search is given exactly.
void search(int start, int first, int end) {
    const float NOWHERE = 1 << 25;
    float best = -LARGEST, position = NOWHERE;
    for (int i = first + member(); i < end; i += team) {
        int at = start + i * inner;
        float value = !isFirst ? x[2 * at] : REDUCTION == ARG_MIN ? -x[at] : x[at];
        if (!isNaN(value) && (value > best || value == best && position == NOWHERE)) {
            best = value;
            position = isFirst ? i : x[2 * at + 1];
        }
    }
    float winner = together(MAXIMUM, best);
    position = together(MINIMUM, best == winner ? position : NOWHERE);
    if (lineIndex() >= lines || member() > 0) return;
    result[2 * lineIndex()] = isLast ? (position == NOWHERE ? 0 : uint(position)) : floatBitsToUint(winner);
    result[2 * lineIndex() + 1] = isLast ? 0 : floatBitsToUint(position);
}

void main() {
    int outer = lineIndex();
    int column = peel(outer, inner), first = peel(outer, chunks) * chunkLength;
    int start = outer * extent * inner + column, end = lineIndex() < lines ? min(extent, first + chunkLength) : 0;
    if (REDUCTION >= ARG_MAX) {
        search(start, first, end);
    } else {
        fold(start, first, end);
    }
}
