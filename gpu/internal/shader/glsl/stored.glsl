// Operands of float32 that may be weights which are stored in fewer bits. Shaders need no narrow type for them.

// The values of storage.
const int FLOAT32 = 0, FLOAT16 = 1, BFLOAT16 = 2, INT8 = 3;

// widened takes elements in the high bits of words. It does without unpackHalf2x16, which may flush subnormal numbers.
vec4 widened(int storage, uvec4 high) {
    if (storage == INT8) return vec4(ivec4(high) >> 24);
    if (storage == BFLOAT16) return uintBitsToFloat(high & 0xffff0000u);
    uvec4 size = high >> 16 & 0x7fffu;
    vec4 normal = uintBitsToFloat((size << 13) + (uvec4(greaterThanEqual(size, uvec4(0x7c00u))) + 1) * 0x38000000u);
    vec4 magnitude = mix(normal, vec4(size) * (1 / 16777216.), lessThan(size, uvec4(0x400u)));
    return uintBitsToFloat(high & 0x80000000u | floatBitsToUint(magnitude));
}

// STORED declares an operand whose storage is a specialization constant, and functions that read an element, any four, and a quad.
#define STORED(n, id, name) \
layout(constant_id = id) const int name##Storage = FLOAT32; \
READ(n, uint, name##Words); \
READ(n, uvec2, name##Pairs); \
READ(n, vec4, name##Quads); \
float name##At(int at) { \
    if (name##Storage == FLOAT32) return uintBitsToFloat(name##Words[at]); \
    uint high = name##Storage == INT8 ? name##Words[at >> 2] << 8 * (~at & 3) : name##Words[at >> 1] << 16 * (~at & 1); \
    return widened(name##Storage, uvec4(high)).x; \
} \
vec4 name##Pick(ivec4 at) { return vec4(name##At(at.x), name##At(at.y), name##At(at.z), name##At(at.w)); } \
vec4 name##Quad(int quad) { \
    if (name##Storage == FLOAT32) return name##Quads[quad]; \
    if (name##Storage == INT8) return widened(INT8, uvec4(name##Words[quad]) << uvec4(24, 16, 8, 0)); \
    return widened(name##Storage, name##Pairs[quad].xxyy << uvec4(16, 0, 16, 0)); \
}
