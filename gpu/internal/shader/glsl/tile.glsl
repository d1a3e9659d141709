// A workgroup multiplies THREADS rows by COLUMNS columns, DEPTH terms at a time. Each thread fetches one row
// of the left matrix and two values of the right one, and then sums 8 rows by 4 columns in registers.
const int COLUMNS = 32, DEPTH = 8;
const int RIGHT_SHARE = COLUMNS * DEPTH / THREADS;

shared float leftTile[DEPTH][THREADS];
shared float rightTile[DEPTH][COLUMNS];

vec4 sums[8] = vec4[](vec4(0), vec4(0), vec4(0), vec4(0), vec4(0), vec4(0), vec4(0), vec4(0));

int firstSummedRow() { return localIndex() / (COLUMNS / 4) * 8; }
int firstSummedColumn() { return localIndex() % (COLUMNS / 4) * 4; }
int fetchedColumn() { return localIndex() % COLUMNS; }
int fetchedTerm(int i) { return localIndex() / COLUMNS * RIGHT_SHARE + i; }

void accumulate() {
    int row = firstSummedRow(), column = firstSummedColumn();
    barrier();
    [[unroll]] for (int k = 0; k < DEPTH; k++) {
        vec4 right = vec4(rightTile[k][column], rightTile[k][column + 1], rightTile[k][column + 2], rightTile[k][column + 3]);
        [[unroll]] for (int i = 0; i < 8; i++) sums[i] = fma(vec4(leftTile[k][row + i]), right, sums[i]);
    }
    barrier();
}

// finishTile stores the part of the tile that lies within size. Its corner goes to at, and is of that channel.
void finishTile(ivec2 size, int at, int rowStride, int channel) {
    vec4 done[8] = sums; // a varying index would keep the sums themselves out of registers
    [[dont_unroll]] for (int i = 0; i < 8; i++) {
        [[unroll]] for (int j = 0; j < 4; j++) {
            int row = firstSummedRow() + i, column = firstSummedColumn() + j;
            if (row < size.x && column < size.y) finish(at + row * rowStride + column, channel + column, done[i][j]);
        }
    }
}
