// What both shaders for driver.TopK share. Each line is cut into spans, whose best entries form sorted runs.
// Each stage then merges pairs of runs, until one is left.
layout(push_constant) uniform Push {
    int lines, extent, inner, k;
    // The positions that each of this stage's resulting runs stands for, and the number of those in a line.
    int span, runs;
    bool smallest;
    FIRST_GROUP;
};
READ(2, uint, x);
WRITE(3, ivec2, indices);
// An entry is the two words of a key and a position. Runs lie min(k, span) entries apart.
WRITE(4, uvec4, entries);

#include "element.glsl"
LOAD(load, x)
#include "key.glsl"

// Of equal values, the first comes first.
bool before(uvec3 a, uvec3 b) { return a.xy == b.xy ? a.z < b.z : less(a.xy, b.xy); }

// place returns where a position of a line lies, in a tensor whose lines have that many.
int place(int line, int position, int positions) { return (line / inner * positions + position) * inner + line % inner; }

// keep puts an entry in its run, or in the results if that is the only one.
void keep(int line, int run, int rank, uvec3 entry) {
    if (rank >= k) return;
    if (runs > 1) {
        entries[(line * runs + run) * min(k, span) + rank] = uvec4(entry, 0);
        return;
    }
    store(place(line, rank, k), SIZE, load(place(line, int(entry.z), extent), SIZE));
    indices[place(line, rank, k)] = ivec2(entry.z, 0);
}
