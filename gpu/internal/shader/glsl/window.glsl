// What both shaders for driver.Conv share. Vectors run over depth, height and width.
layout(constant_id = 0) const bool TRANSPOSED = false;
// IN_QUADS says that the four values which a thread reads of x at once are adjacent, from a multiple of 4.
layout(constant_id = 1) const bool IN_QUADS = false;

layout(push_constant) uniform Push {
    int flags, activation;
    float alpha, beta, scale, shift;
    // inputs and outputs count the channels of one group.
    int positions, groups, inputs, outputs;
    int inputSize[3], outputSize[3], size[3], stride[3], dilation[3], pad[3];
    FIRST_GROUP;
};
READ(2, float, x);
READ(2, vec4, xQuads);

#include "stored.glsl"
// The filter is packed as [tap, input, output of any group], in rows of whole quads.
STORED(3, 2, weight)

#include "epilogue.glsl"

#define VECTOR(array) ivec3(array[0], array[1], array[2])

int taps() { return size[0] * size[1] * size[2]; }
int channels() { return groups * outputs; }

vec4 weights(int term, int channel) { return weightQuad(term * ((channels() + 3) >> 2) + (channel >> 2)); }

// locate splits an output position into coordinates and an image.
ivec4 locate(int position) {
    int w = peel(position, outputSize[2]), h = peel(position, outputSize[1]), d = peel(position, outputSize[0]);
    return ivec4(d, h, w, position);
}

// source returns where the channels start at the position that a tap reads, or -1 if it reads none.
int source(ivec4 place, ivec3 tap) {
    ivec3 p = place.xyz * VECTOR(stride) + tap * VECTOR(dilation) - VECTOR(pad);
    if (TRANSPOSED) {
        ivec3 spread = place.xyz + VECTOR(pad) - tap * VECTOR(dilation);
        p = spread / VECTOR(stride);
        if (p * VECTOR(stride) != spread) return -1;
    }
    if (any(lessThan(p, ivec3(0))) || any(greaterThanEqual(p, VECTOR(inputSize)))) return -1;
    return (((place.w * inputSize[0] + p.x) * inputSize[1] + p.y) * inputSize[2] + p.z) * groups * inputs;
}
