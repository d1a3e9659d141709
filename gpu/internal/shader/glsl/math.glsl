// highHalf keeps 12 of a float's 24 digits, so that the product of two halves is exact.
float highHalf(float x) { return uintBitsToFloat(floatBitsToUint(x) & 0xfffff000u); }

// A GPU multiplies by a reciprocal, so 41 / 41 may fall short of 1, and a floor or a cast then gives 0.
// The remainder mends that. It is worked out in halves, since fma need not be fused.
float quotient(float a, float b) {
    precise float q = a / b;
    precise float qHigh = highHalf(q), qLow = q - qHigh, bHigh = highHalf(b), bLow = b - bHigh;
    precise float remainder = a - qHigh * bHigh - qHigh * bLow - qLow * bHigh - qLow * bLow;
    precise float mended = q + remainder / b;
    // Vulkan keeps q within 2.5 units in the last place. A longer step comes of an overflow or an underflow above.
    return floatBitsToUint(mended) - floatBitsToUint(q) + 3 <= 6 ? mended : q;
}

// GLSL leaves the next functions undefined at the edges of their domains, and bounds only their absolute error near a root.

float exponential(float x) { return isNaN(x) ? x : exp(x); }

float squareRoot(float x) { return x < 0 ? NAN : sqrt(x); }

float logarithm(float x) {
    float s = (x - 1) / (x + 1), q = s * s;
    float nearOne = 2 * s * (1 + q * (1 / 3. + q * (1 / 5. + q * (1 / 7. + q * (1 / 9. + q / 11)))));
    if (isNaN(x) || x < 0) return NAN;
    if (x == 0) return -INFINITY;
    if (floatBitsToUint(x) == 0x7f800000u) return x;
    return abs(s) < 0.25 ? nearOne : log(x);
}

float hyperbolicTangent(float x) {
    float q = x * x;
    float nearZero = x * (1 + q * (-1 / 3. + q * (2 / 15. + q * (-17 / 315. + q * 62 / 2835))));
    float far = sign(x) * (1 - 2 / (exp(2 * min(abs(x), 20)) + 1));
    return isNaN(x) ? x : abs(x) < 0.3 ? nearZero : far;
}

// The Taylor series near zero, and elsewhere formula 7.1.26 of Abramowitz and Stegun.
float errorFunction(float x) {
    float q = x * x, t = 1 / (1 + 0.3275911 * abs(x));
    float nearZero = 1.1283791671 * x * (1 + q * (-1 / 3. + q * (1 / 10. + q * (-1 / 42. + q * (1 / 216. - q / 1320)))));
    float tail = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
    return isNaN(x) ? x : abs(x) < 0.5 ? nearZero : sign(x) * (1 - tail * exp(-min(abs(x), 10) * min(abs(x), 10)));
}

// The values of driver.ActivationKind.
const int RELU = 1, CLIP = 2, LEAKY_RELU = 3, HARD_SIGMOID = 4, HARD_SWISH = 5, SIGMOID = 6, SWISH = 7, TANH = 8, GELU = 9, GELU_TANH = 10;

// Below this, exp(-x) is about to overflow.
const float LEAST_EXPONENT = -87;

float activate(int kind, float x, float a, float b) {
    switch (kind) {
    case RELU: return isNaN(x) ? 0 : max(x, 0);
    case CLIP: return clampOrNaN(x, a, b);
    case LEAKY_RELU: return x > 0 ? x : a * x;
    case HARD_SIGMOID: return clampOrNaN(a * x + b, 0, 1);
    case HARD_SWISH: return x * clampOrNaN(a * x + b, 0, 1);
    case SIGMOID: return x < LEAST_EXPONENT ? exp(x) : 1 / (1 + exponential(-x));
    case SWISH: return x < LEAST_EXPONENT ? x * exp(x) : x / (1 + exp(-x));
    case TANH: return hyperbolicTangent(x);
    case GELU: return x * ((1 + errorFunction(x * 0.70710678119)) / 2);
    case GELU_TANH: {
        float near = clampOrNaN(x, -20, 20);
        return x * ((1 + hyperbolicTangent(0.7978845608 * (near + 0.044715 * near * near * near))) / 2);
    }
    }
    return x;
}
