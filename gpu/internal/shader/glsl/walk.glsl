// A walk over VIEWS strided views. The table has, from viewsAt on, the offset of each view;
// then for each axis, the fastest first, its extent and each view's stride.
int offsets[9];

void walk(int index) {
    [[unroll]] for (int v = 0; v < VIEWS; v++) offsets[v] = table[viewsAt + v];
    for (int axis = 0, at = viewsAt + VIEWS; axis < rank; axis++, at += VIEWS + 1) {
        int coordinate = peel(index, table[at]);
        [[unroll]] for (int v = 0; v < VIEWS; v++) offsets[v] += coordinate * table[at + 1 + v];
    }
}
