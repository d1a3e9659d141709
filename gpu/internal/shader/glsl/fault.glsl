// Steps that fail the run on what they read. The push constants have faultAt.

// From faultAt on: whether the step failed, and the three 64-bit integers that one thread failed on.
layout(binding = 9) buffer Faults { int faults[]; };

void fail(ivec2 a, ivec2 b, ivec2 c) {
    if (atomicExchange(faults[faultAt], 1) != 0) return;
    ivec2 values[3] = ivec2[](a, b, c);
    [[unroll]] for (int i = 0; i < 6; i++) faults[faultAt + 1 + i] = values[i >> 1][i & 1];
}

// saturated returns the int that is nearest to a 64-bit integer.
int saturated(ivec2 n) { return n.y == n.x >> 31 ? n.x : 0x7fffffff ^ n.y >> 31; }

// sliceBound returns the position that a bound of a Python slice stands for.
int sliceBound(ivec2 bound, int extent) { return clamp(saturated(bound) + (bound.y < 0 ? extent : 0), 0, extent); }
