#extension GL_EXT_control_flow_attributes : require
#ifdef SUBGROUPS
#extension GL_KHR_shader_subgroup_arithmetic : require
#endif

#ifdef MAX_SUMS
// A tile says how many threads it has: see tile.glsl.
layout(constant_id = 8) const int THREADS = 128;
layout(local_size_x = 128, local_size_x_id = 9) in;
#else
// The largest workgroup that every device allows.
const int THREADS = 128;
layout(local_size_x = THREADS) in;
#endif

// Binding 0 holds what is too long for push constants, 1 is the result, and operands follow.
// Each may also be seen as quads: its range is padded to a whole number of them.
#define READ(n, type, name) layout(binding = n) readonly buffer name##Block { type name[]; }
#define WRITE(n, type, name) layout(binding = n) writeonly buffer name##Block { type name[]; }
READ(0, int, table);

const ivec4 QUAD = ivec4(0, 1, 2, 3);
#define PICK(array, places) vec4(array[places.x], array[places.y], array[places.z], array[places.w])

// MoltenVK compiles with fast math, which takes these two never to occur. So on finite input they may be an answer, but never lead to one.
#define INFINITY uintBitsToFloat(0x7f800000u)
#define NAN uintBitsToFloat(0x7fc00000u)
#define LARGEST uintBitsToFloat(0x7f7fffffu)

// A dispatch may be given a part of a step's workgroups. The last of every shader's push constants says where that starts.
#define FIRST_GROUP layout(offset = 124) int firstGroup
#define groupIndex() (firstGroup + int(gl_WorkGroupID.x))
#define threadIndex() (groupIndex() * THREADS + localIndex())
int localIndex() { return int(gl_LocalInvocationID.x); }

float tableFloat(int at) { return intBitsToFloat(table[at]); }

// peel takes the fastest-changing coordinate off an index.
int peel(inout int index, int extent) {
    int whole = index;
    index /= extent;
    return whole - index * extent;
}

// A driver may assume that floats are never NaN, but not that of their bits.
bool isNaN(float x) { return (floatBitsToUint(x) & 0x7fffffffu) > 0x7f800000u; }
float maxOrNaN(float a, float b) { return isNaN(a) || isNaN(b) ? NAN : max(a, b); }
float minOrNaN(float a, float b) { return isNaN(a) || isNaN(b) ? NAN : min(a, b); }
float clampOrNaN(float x, float low, float high) { return isNaN(x) ? x : min(max(x, low), high); }
