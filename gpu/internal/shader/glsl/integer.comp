// driver.Integer. Narrower integers are computed in 64 bits.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// The values of driver.IntegerOp.
const int ADD = 1, SUB = 2, MUL = 3, MAX = 4, MIN = 5, AND = 6, OR = 7, XOR = 8, DIV = 9, FLOOR_DIV = 10, MOD = 11;
layout(push_constant) uniform Push { int count, rank, viewsAt, size, op, faultAt; FIRST_GROUP; };
READ(2, uint, x);
READ(3, uint, y);

#include "element.glsl"
LOAD(loadX, x)
LOAD(loadY, y)
#include "fault.glsl"
#include "int64.glsl"

const int VIEWS = 3;
#include "walk.glsl"

uvec2 times(uvec2 a, uvec2 b) {
    uvec2 product;
    umulExtended(a.x, b.x, product.y, product.x);
    return product + uvec2(0, a.x * b.y + a.y * b.x);
}

uvec2 shiftedIn(uvec2 n, uint bit) { return n << 1 | uvec2(bit, n.x >> 31); }

// divide takes magnitudes, and leaves the quotient in a.
void divide(inout uvec2 a, uvec2 b, out uvec2 rest) {
    rest = uvec2(0);
    if ((a.y | b.y) == 0) {
        rest.x = a.x % b.x;
        a.x /= b.x;
        return;
    }
    [[dont_unroll]] for (int i = 0; i < 64; i++) {
        rest = shiftedIn(rest, a.y >> 31);
        bool fits = !unsignedLess(rest, b);
        if (fits) rest = plus(rest, negated(b));
        a = shiftedIn(a, uint(fits));
    }
}

uvec2 negatedIf(bool negative, uvec2 n) { return negative ? negated(n) : n; }

uvec2 divided(uvec2 a, uvec2 b) {
    if (b == uvec2(0)) {
        fail(ivec2(0), ivec2(0), ivec2(0));
        return b;
    }
    uvec2 quotient = negatedIf(isNegative(a), a), rest;
    divide(quotient, negatedIf(isNegative(b), b), rest);
    bool opposite = isNegative(a ^ b), roundsDown = op != DIV && opposite && rest != uvec2(0);
    if (op == MOD) return plus(negatedIf(isNegative(a), rest), roundsDown ? b : uvec2(0));
    return roundsDown ? ~quotient : negatedIf(opposite, quotient);
}

uvec2 applied(uvec2 a, uvec2 b) {
    switch (op) {
    case ADD: return plus(a, b);
    case SUB: return plus(a, negated(b));
    case MUL: return times(a, b);
    case MAX: return less(a, b) ? b : a;
    case MIN: return less(a, b) ? a : b;
    case AND: return a & b;
    case OR: return a | b;
    case XOR: return a ^ b;
    }
    return divided(a, b);
}

void main() {
    if (threadIndex() >= count) return;
    walk(threadIndex());
    store(offsets[0], size, applied(signExtended(loadX(offsets[1], size), size), signExtended(loadY(offsets[2], size), size)));
}
