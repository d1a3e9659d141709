// A workgroup multiplies a tile of ROWS by COLUMNS, DEPTH terms at a time, through at most 13 KiB of shared memory.
// Its threads stand 16 down by 8 across, and each sums HEIGHT rows by WIDTH quads in registers. A thread's rows and
// quads lie far apart, so that neighbours read neighbouring banks and write neighbouring results.
// compile.sh makes a build for each pair of HEIGHT and WIDTH.
const int DOWN = 16, ACROSS = 8, DEPTH = 16;
const int ROWS = DOWN * HEIGHT, QUADS = ACROSS * WIDTH, COLUMNS = 4 * QUADS;

// A quad of the left matrix runs along the terms, and one of the right matrix along the columns.
// The padding spreads the quads of one row over the banks.
const int LEFT_PITCH = ROWS + 2;
shared vec4 leftTile[DEPTH / 4 * LEFT_PITCH];
shared vec4 rightTile[DEPTH * QUADS];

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
    return leftRunsAlongTerms() ? ivec2(slot >> 2, (slot & 3) * 4) : ivec2(slot & ROWS - 1, (slot >> findLSB(ROWS)) * 4);
}

// rightSlot likewise returns a term and the first column.
ivec2 rightSlot(int share) {
    int slot = share * THREADS + localIndex();
    return rightRunsAlongTerms() ? ivec2(slot & DEPTH - 1, (slot >> findLSB(DEPTH)) * 4) : ivec2(slot >> findLSB(QUADS), (slot & QUADS - 1) * 4);
}

int firstRow() { return localIndex() >> findLSB(ACROSS); }
int firstQuad() { return localIndex() & ACROSS - 1; }

vec4 sums[HEIGHT * WIDTH];
vec4 nextLeft[LEFT_SHARE], nextRight[RIGHT_SHARE];

void fetchTiles(int first) {
    [[unroll]] for (int i = 0; i < LEFT_SHARE; i++) nextLeft[i] = fetchLeft(i, first + leftSlot(i).y);
    [[unroll]] for (int i = 0; i < RIGHT_SHARE; i++) nextRight[i] = fetchRight(first + rightSlot(i).x, rightSlot(i).y);
}

void shareTiles() {
    barrier();
    [[unroll]] for (int i = 0; i < LEFT_SHARE; i++) leftTile[(leftSlot(i).y >> 2) * LEFT_PITCH + leftSlot(i).x] = nextLeft[i];
    [[unroll]] for (int i = 0; i < RIGHT_SHARE; i++) rightTile[rightSlot(i).x * QUADS + (rightSlot(i).y >> 2)] = nextRight[i];
    barrier();
}

// accumulate adds the products of one quad of terms.
void accumulate(int quad) {
    vec4 right[4 * WIDTH];
    [[unroll]] for (int k = 0; k < 4; k++) {
        [[unroll]] for (int j = 0; j < WIDTH; j++) right[k * WIDTH + j] = rightTile[(4 * quad + k) * QUADS + firstQuad() + j * ACROSS];
    }
    [[unroll]] for (int i = 0; i < HEIGHT; i++) {
        vec4 left = leftTile[quad * LEFT_PITCH + firstRow() + i * DOWN];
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
    vec4 done[HEIGHT * WIDTH]; // a varying index would keep the sums themselves out of registers
    [[unroll]] for (int i = 0; i < HEIGHT * WIDTH; i++) done[i] = sums[i];
    [[dont_unroll]] for (int i = 0; i < HEIGHT * WIDTH; i++) {
        int row = firstRow() + (i >> findLSB(WIDTH)) * DOWN, column = 4 * (firstQuad() + (i & WIDTH - 1) * ACROSS);
        if (row < size.x && column < size.y) finish(at + row * rowStride + column, channel + column, size.y - column, done[i]);
    }
}
