// driver.Cast. Each value passes through a float or a 64-bit integer.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// The values of numberKind.
const int BOOL = 0, UNSIGNED = 1, SIGNED = 2, FLOAT = 3, BFLOAT = 4;
layout(push_constant) uniform Push { int count, from, fromSize, to, toSize; FIRST_GROUP; };
READ(2, uint, x);

#include "element.glsl"
LOAD(load, x)
#include "int64.glsl"

// shiftedToEven rounds to the nearest, and a tie to the even one. It takes from 1 to 31 bits off.
uint shiftedToEven(uint n, int bits) {
    uint kept = n >> bits, rest = n - (kept << bits), tie = 1u << bits - 1;
    return kept + uint(rest > tie || rest == tie && (kept & 1) != 0);
}

// The conversions work on the bits of floats, since Vulkan leaves rounding and subnormal numbers to each device.
uint integerToFloat(uvec2 n) {
    uint sign = n.y & 0x80000000u;
    if (sign != 0) n = negated(n);
    if (n == uvec2(0)) return 0;
    int power = n.y != 0 ? 32 + findMSB(n.y) : findMSB(n.x), up = 63 - power;
    uint top = up >= 32 ? n.x << up - 32 : up == 0 ? n.y : n.y << up | n.x >> 32 - up | uint(n.x << up != 0);
    return sign | (uint(power + 126) << 23) + shiftedToEven(top, 8);
}

// What the integer cannot hold becomes its lowest value, as on x86. Narrow integers pass through 32 bits.
uvec2 floatToInteger(uint bits) {
    int power = int(bits >> 23 & 255) - 127, up = power - 23;
    if (power < 0) return uvec2(0);
    if (power >= (toSize == 8 ? 63 : 31)) return toSize == 8 ? uvec2(0, 0x80000000u) : uvec2(0x80000000u, 0);
    uint digits = bits & 0x7fffffu | 0x800000u;
    uvec2 n = up <= 0 ? uvec2(digits >> -up, 0) : up < 32 ? uvec2(digits << up, digits >> 32 - up) : uvec2(0, digits << up - 32);
    return int(bits) < 0 ? negated(n) : n;
}

uint halfToFloat(uint bits) {
    uint sign = (bits & 0x8000u) << 16, size = bits & 0x7fffu;
    if (size < 0x400u) return sign | floatBitsToUint(float(size) * (1 / 16777216.));
    return sign | (size << 13) + (size < 0x7c00u ? 0x38000000u : 0x70000000u);
}

uint floatToHalf(uint bits) {
    uint sign = bits >> 16 & 0x8000u, size = bits & 0x7fffffffu;
    if (size > 0x7f800000u) return sign | 0x7e00u;
    if (size >= 0x38800000u) return sign | min(shiftedToEven(size - 0x38000000u, 13), 0x7c00u);
    return sign | shiftedToEven(size & 0x7fffffu | 0x800000u, min(126 - int(size >> 23), 31));
}

uint floatToBFloat(uint bits) { return (bits & 0x7fffffffu) > 0x7f800000u ? bits >> 16 | 0x40u : shiftedToEven(bits, 16); }

uvec2 fromFloat(uint bits) {
    switch (to) {
    case BOOL: return uvec2(bits << 1 != 0, 0);
    case FLOAT: return uvec2(toSize == 2 ? floatToHalf(bits) : bits, 0);
    case BFLOAT: return uvec2(floatToBFloat(bits), 0);
    }
    return floatToInteger(bits);
}

uvec2 converted(uvec2 value) {
    if (from == SIGNED) value = signExtended(value, fromSize);
    if (from < FLOAT && to < FLOAT) return to == BOOL ? uvec2(value != uvec2(0), 0) : value;
    return fromFloat(from < FLOAT ? integerToFloat(value) : from == BFLOAT ? value.x << 16 : fromSize == 2 ? halfToFloat(value.x) : value.x);
}

void main() {
    if (threadIndex() < count) store(threadIndex(), toSize, converted(load(threadIndex(), fromSize)));
}
