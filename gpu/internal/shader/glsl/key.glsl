// Elements become 64-bit integers that compare as they do. So float64 needs no support, and no device flushes a subnormal number.
#include "int64.glsl"

layout(constant_id = 0) const int SIZE = 4;
layout(constant_id = 1) const bool FLOATS = false;

// The key of every NaN, which is the largest. Both zeros have the key 0.
const uvec2 LAST_KEY = uvec2(0xffffffffu, 0x7fffffffu);

uvec2 keyOf(uvec2 element) {
    element = signExtended(element, SIZE);
    if (!FLOATS) return element;
    uvec2 magnitude = element & (SIZE == 8 ? LAST_KEY : uvec2(0x7fffffffu, 0));
    if (unsignedLess(SIZE == 8 ? uvec2(0, 0x7ff00000u) : uvec2(0x7f800000u, 0), magnitude)) return LAST_KEY;
    return isNegative(element) ? negated(magnitude) : magnitude;
}
