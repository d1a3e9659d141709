// Elements of 1, 2, 4 or 8 bytes, held as a low and a high word. Shaders need no narrow or wide integer type for them.
layout(binding = 1) buffer Result { uint result[]; };

// LOAD defines a function that reads an element of an array of words, without its sign.
#define LOAD(name, words) uvec2 name(int at, int size) { \
    if (size == 8) return uvec2(words[2 * at], words[2 * at + 1]); \
    return uvec2(bitfieldExtract(words[at * size >> 2], 8 * (at * size & 3), 8 * size), 0); \
}

void store(int at, int size, uvec2 value) {
    int word = at * size >> 2, shift = 8 * (at * size & 3);
    if (size < 4) { // other threads write the rest of the word
        atomicAnd(result[word], bitfieldInsert(~0u, 0, shift, 8 * size));
        atomicOr(result[word], bitfieldInsert(0u, value.x, shift, 8 * size));
        return;
    }
    result[word] = value.x;
    if (size == 8) result[word + 1] = value.y;
}
