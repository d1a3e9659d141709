// A workgroup multiplies a tile of ROWS by COLUMNS, DEPTH terms at a time, through shared memory.
// Its threads stand DOWN by ACROSS, and each sums HEIGHT rows by WIDTH quads in registers. A thread's rows and
// quads lie far apart, so that neighbours read neighbouring banks and write neighbouring results.
// All are powers of two. Each sum takes its terms in order, so the results do not depend on them.
layout(constant_id = 10) const int ACROSS = 8;
layout(constant_id = 11) const int HEIGHT = 4;
layout(constant_id = 12) const int WIDTH = 1;
layout(constant_id = 13) const int DEPTH = 16;
const int DOWN = THREADS / ACROSS, ROWS = DOWN * HEIGHT, QUADS = ACROSS * WIDTH, COLUMNS = 4 * QUADS;

// No array may have a specialized length, so compile.sh makes a few builds, with room for MAX_SUMS and SHARED_QUADS.
const int MAX_SHARE = 4, MAX_WIDTH = 2;

// The left tile comes first. Its quads run along the terms, and those of the right one along the columns.
// The padding spreads the quads of one row over the banks.
const int LEFT_PITCH = ROWS + 2, RIGHT_START = DEPTH / 4 * LEFT_PITCH;
shared vec4 tiles[SHARED_QUADS];

// Each thread fetches this many quads of each tile.
const int LEFT_SHARE = ROWS * DEPTH / 4 / THREADS, RIGHT_SHARE = DEPTH * QUADS / THREADS;

// The shader that includes this file says which way its matrices are adjacent in memory, and reads their quads.
// The terms past the last one are zeros. Rows and columns past the edge may hold anything, as they are not stored.
bool leftRunsAlongTerms();
bool rightRunsAlongTerms();
vec4 fetchLeft(int share, int term);
vec4 fetchRight(int term, int column);

// leftSlot returns the row and the first term of a quad that this thread fetches, next to those of its neighbours.
ivec2 leftSlot(int share) {
    int slot = share * THREADS + localIndex();
    return leftRunsAlongTerms() ? ivec2(slot >> findLSB(DEPTH / 4), (slot & DEPTH / 4 - 1) * 4) : ivec2(slot & ROWS - 1, (slot >> findLSB(ROWS)) * 4);
}

// rightSlot likewise returns a term and the first column.
ivec2 rightSlot(int share) {
    int slot = share * THREADS + localIndex();
    return rightRunsAlongTerms() ? ivec2(slot & DEPTH - 1, (slot >> findLSB(DEPTH)) * 4) : ivec2(slot >> findLSB(QUADS), (slot & QUADS - 1) * 4);
}

int firstRow() { return localIndex() >> findLSB(ACROSS); }
int firstQuad() { return localIndex() & ACROSS - 1; }

vec4 sums[MAX_SUMS];
vec4 nextLeft[MAX_SHARE], nextRight[MAX_SHARE];

void fetchTiles(int first) {
    [[unroll]] for (int i = 0; i < LEFT_SHARE; i++) nextLeft[i] = fetchLeft(i, first + leftSlot(i).y);
    [[unroll]] for (int i = 0; i < RIGHT_SHARE; i++) nextRight[i] = fetchRight(first + rightSlot(i).x, rightSlot(i).y);
}

void shareTiles() {
    barrier();
    [[unroll]] for (int i = 0; i < LEFT_SHARE; i++) tiles[(leftSlot(i).y >> 2) * LEFT_PITCH + leftSlot(i).x] = nextLeft[i];
    [[unroll]] for (int i = 0; i < RIGHT_SHARE; i++) tiles[RIGHT_START + rightSlot(i).x * QUADS + (rightSlot(i).y >> 2)] = nextRight[i];
    barrier();
}

// accumulate adds the products of one quad of terms.
void accumulate(int quad) {
    vec4 right[4 * MAX_WIDTH];
    [[unroll]] for (int k = 0; k < 4; k++) {
        [[unroll]] for (int j = 0; j < WIDTH; j++) right[k * WIDTH + j] = tiles[RIGHT_START + (4 * quad + k) * QUADS + firstQuad() + j * ACROSS];
    }
    [[unroll]] for (int i = 0; i < HEIGHT; i++) {
        vec4 left = tiles[quad * LEFT_PITCH + firstRow() + i * DOWN];
        [[unroll]] for (int k = 0; k < 4; k++) {
            [[unroll]] for (int j = 0; j < WIDTH; j++) sums[i * WIDTH + j] = fma(vec4(left[k]), right[k * WIDTH + j], sums[i * WIDTH + j]);
        }
    }
}

// multiply sums that many terms. The next tiles are on their way from memory while it works on the last ones.
void multiply(int terms) {
    [[unroll]] for (int i = 0; i < HEIGHT * WIDTH; i++) sums[i] = vec4(0);
    for (int first = 0, quads = 0;; first += DEPTH) {
        fetchTiles(first);
        if (quads > 0) {
            int quad = 0;
            [[dont_unroll]] do accumulate(quad); while (++quad < quads);
        }
        if (first >= terms) return;
        shareTiles();
        quads = min(terms - first + 3, DEPTH) >> 2;
    }
}

// finishTile stores the part of the tile that lies within size. Its corner goes to at, and is of that channel.
void finishTile(ivec2 size, int at, int rowStride, int channel) {
    vec4 done[MAX_SUMS]; // a varying index would keep the sums themselves out of registers
    [[unroll]] for (int i = 0; i < HEIGHT * WIDTH; i++) done[i] = sums[i];
    [[dont_unroll]] for (int i = 0; i < HEIGHT * WIDTH; i++) {
        int row = firstRow() + (i >> findLSB(WIDTH)) * DOWN, column = 4 * (firstQuad() + (i & WIDTH - 1) * ACROSS);
        if (row < size.x && column < size.y) finish(at + row * rowStride + column, channel + column, size.y - column, done[i]);
    }
}
