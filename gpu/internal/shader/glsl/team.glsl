// Work along the middle of [outer, extent, inner]. A team of threads shares each of the lines. Its members are
// lanes apart, so that neighbouring threads read neighbouring values. Both counts are powers of two.
// The push constants start with lines, extent, inner, team and lanes.

int member() { return localIndex() >> findLSB(lanes) & team - 1; }

int lineIndex() { return threadIndex() >> findLSB(lanes * team) << findLSB(lanes) | localIndex() & lanes - 1; }

// The values of driver.Reduction.
const int SUM = 0, MEAN = 1, PROD = 2, MAXIMUM = 3, MINIMUM = 4, SUM_ABS = 5, SUM_SQUARES = 6, ARG_MAX = 7, ARG_MIN = 8;

float combine(int reduction, float a, float b) {
    switch (reduction) {
    case PROD: return a * b;
    case MAXIMUM: return maxOrNaN(a, b);
    case MINIMUM: return minOrNaN(a, b);
    }
    return a + b;
}

shared float partials[THREADS];

#ifdef SUBGROUPS
float withinSubgroup(int reduction, float value) {
    if (reduction == PROD) return subgroupMul(value);
    if (reduction != MAXIMUM && reduction != MINIMUM) return subgroupAdd(value);
    float extreme = reduction == MAXIMUM ? subgroupMax(value) : subgroupMin(value);
    return subgroupOr(uint(isNaN(value))) != 0 ? NAN : extreme;
}

// bySubgroups serves a team that is the whole workgroup, so it holds whatever size subgroups have, and whichever threads form them.
float bySubgroups(int reduction, float value) {
    value = withinSubgroup(reduction, value);
    if (subgroupElect()) partials[gl_SubgroupID] = value;
    barrier();
    value = partials[0];
    for (uint i = 1; i < gl_NumSubgroups; i++) value = combine(reduction, value, partials[i]);
    barrier();
    return value;
}
#endif

// together gives each member the reduction of its team's values. The whole workgroup must call it.
float together(int reduction, float value) {
#ifdef SUBGROUPS
    if (team == THREADS) return bySubgroups(reduction, value);
#endif
    int me = localIndex();
    partials[me] = value;
    barrier();
    for (int distance = team / 2; distance > 0; distance /= 2) {
        if (member() < distance) partials[me] = combine(reduction, partials[me], partials[me + distance * lanes]);
        barrier();
    }
    value = partials[me - member() * lanes];
    barrier();
    return value;
}
