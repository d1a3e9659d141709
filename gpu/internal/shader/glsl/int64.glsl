// 64-bit integers as a low and a high word, since a device need not have the type.

uvec2 negated(uvec2 n) { return uvec2(-n.x, ~n.y + uint(n.x == 0)); }

uvec2 plus(uvec2 a, uvec2 b) { return a + b + uvec2(0, a.x + b.x < a.x); }

bool isNegative(uvec2 n) { return int(n.y) < 0; }

bool unsignedLess(uvec2 a, uvec2 b) { return a.y == b.y ? a.x < b.x : a.y < b.y; }

bool less(uvec2 a, uvec2 b) { return a.y == b.y ? a.x < b.x : int(a.y) < int(b.y); }

// signExtended takes an integer of that many bytes.
uvec2 signExtended(uvec2 n, int size) {
    if (size == 8) return n;
    int low = bitfieldExtract(int(n.x), 0, 8 * size);
    return uvec2(low, low >> 31);
}
