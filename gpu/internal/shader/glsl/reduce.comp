// One stage of driver.Reduce: [outer, extent, inner] to [outer, chunks, inner].
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(constant_id = 0) const int REDUCTION = 0;
layout(push_constant) uniform Push {
    int lines, extent, inner, team, lanes;
    int chunks, chunkLength;
    bool isFirst, isLast;
    float divisor;
};
// A search passes pairs of a value and its position between stages, and ends with 64-bit positions.
WRITE(1, uint, result);
READ(2, float, x);

#include "team.glsl"

void fold(int start, int first, int end) {
    float value = REDUCTION == PROD ? 1 : REDUCTION == MAXIMUM ? -INFINITY : REDUCTION == MINIMUM ? INFINITY : 0;
    for (int i = first; i < end; i += team) {
        float term = x[start + i * inner];
        if (isFirst) term = REDUCTION == SUM_ABS ? abs(term) : REDUCTION == SUM_SQUARES ? term * term : term;
        value = combine(REDUCTION, value, term);
    }
    value = together(REDUCTION, value);
    if (lineIndex() < lines && member() == 0) result[lineIndex()] = floatBitsToUint(REDUCTION == MEAN && isLast ? value / divisor : value);
}

// Positions travel as floats, which hold all that a search is given exactly.
void search(int start, int first, int end) {
    float best = -INFINITY, position = 0;
    for (int i = first; i < end; i += team) {
        int at = start + i * inner;
        float value = !isFirst ? x[2 * at] : REDUCTION == ARG_MIN ? -x[at] : x[at];
        if (!isNaN(value) && value > best) {
            best = value;
            position = isFirst ? i : x[2 * at + 1];
        }
    }
    float winner = together(MAXIMUM, best);
    position = together(MINIMUM, best == winner ? position : INFINITY);
    if (lineIndex() >= lines || member() > 0) return;
    result[2 * lineIndex()] = isLast ? uint(position) : floatBitsToUint(winner);
    result[2 * lineIndex() + 1] = isLast ? 0 : floatBitsToUint(position);
}

void main() {
    int outer = lineIndex();
    int column = peel(outer, inner), first = peel(outer, chunks) * chunkLength;
    int start = outer * extent * inner + column, end = lineIndex() < lines ? min(extent, first + chunkLength) : 0;
    if (REDUCTION >= ARG_MAX) {
        search(start, first + member(), end);
    } else {
        fold(start, first + member(), end);
    }
}
