// driver.Sample: a thread for each result. Vectors run over width, height and depth.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(constant_id = 0) const int AXES = 2;
layout(push_constant) uniform Push {
    int count, channels, points, depth, height, width;
    bool whole;
    FIRST_GROUP;
};
WRITE(1, float, result);
READ(2, float, x);
READ(3, float, coordinates);

float interpolated(int plane, vec3 at) {
    ivec3 size = ivec3(width, height, depth);
    if (isNaN(at.x) || isNaN(at.y) || isNaN(at.z) || any(lessThanEqual(at, vec3(-1))) || any(greaterThan(at, vec3(size)))) return 0;
    vec3 before = floor(at), next = at - before;
    float sum = 0;
    [[unroll]] for (int corner = 0; corner < 1 << AXES; corner++) {
        ivec3 far = ivec3(corner) >> QUAD.xyz & 1, pixel = ivec3(before) + far;
        vec3 shares = mix(1 - next, next, bvec3(far));
        if (all(lessThan(uvec3(pixel), uvec3(size))) && (corner == 0 || !whole)) {
            sum += shares.x * shares.y * shares.z * x[((plane * depth + pixel.z) * height + pixel.y) * width + pixel.x];
        }
    }
    return sum;
}

void main() {
    int plane = threadIndex();
    if (plane >= count) return;
    int point = peel(plane, points), first = (plane / channels * points + point) * AXES;
    result[threadIndex()] = interpolated(plane, vec3(coordinates[first], coordinates[first + 1], AXES == 3 ? coordinates[first + 2] : 0));
}
