// Vulkan lets sin and cos be off by 2^-11, and promises nothing outside [-pi, pi]. It lets atan be off by 4096 units
// in the last place, and leaves pow undefined for a negative base. So these are written out.

const float HALF_PI = 1.57079632679;

// The bits of 2/pi, after a word of zeros.
const uint TWO_OVER_PI[8] = uint[](0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);

uint bitsOfTwoOverPi(int first) { return TWO_OVER_PI[first >> 5] << (first & 31) | TWO_OVER_PI[(first >> 5) + 1] >> 1 >> (~first & 31); }

// reduced returns what is left of a finite magnitude after the nearest whole number of quarter turns, by Payne and Hanek's method.
float reduced(float x, out uint quarters) {
    quarters = 0;
    if (x < HALF_PI / 2) return x;
    uint digits = floatBitsToUint(x) & 0x7fffffu | 0x800000u, high, middle, low, unused, carry;
    int first = (floatBitsToInt(x) >> 23) - 120; // the bits before it give only whole turns
    umulExtended(digits, bitsOfTwoOverPi(first + 32), high, middle);
    umulExtended(digits, bitsOfTwoOverPi(first + 64), low, unused);
    middle = uaddCarry(middle, low, carry);
    high += digits * bitsOfTwoOverPi(first) + carry;
    quarters = high + (1u << 29) >> 30;
    return (float(int(high << 2 | middle >> 30)) + float(middle << 2) / 4294967296.) * (HALF_PI / 4294967296.);
}

// turnedSine returns the sine of |x| and some quarter turns.
float turnedSine(float x, uint more) {
    if ((floatBitsToUint(x) & 0x7fffffffu) >= 0x7f800000u) return NAN;
    uint quarters;
    float r = reduced(abs(x), quarters), q = r * r;
    quarters += more;
    float sine = r + r * q * (-1 / 6. + q * (1 / 120. + q * (-1 / 5040. + q / 362880)));
    float cosine = 1 + q * (-1 / 2. + q * (1 / 24. + q * (-1 / 720. + q * (1 / 40320. - q / 3628800))));
    float value = (quarters & 1) == 0 ? sine : cosine;
    return (quarters & 2) == 0 ? value : -value;
}

// signedAs flips a value's sign if x has one.
float signedAs(float x, float value) { return uintBitsToFloat(floatBitsToUint(value) ^ floatBitsToUint(x) & 0x80000000u); }

float sine(float x) { return signedAs(x, turnedSine(x, 0)); }

float cosine(float x) { return turnedSine(x, 1); }

// The Taylor series around the nearest of 0, pi/4 and pi/2.
float arcTangent(float x) {
    float size = min(abs(x), 1e30), around = size > 2.4142136 ? HALF_PI : size > 0.4142136 ? HALF_PI / 2 : 0;
    float t = around == HALF_PI ? -1 / size : around > 0 ? (size - 1) / (size + 1) : size, q = t * t;
    float tail = -1 / 3. + q * (1 / 5. + q * (-1 / 7. + q * (1 / 9. + q * (-1 / 11. + q * (1 / 13. + q * (-1 / 15. + q / 17))))));
    return isNaN(x) ? x : signedAs(x, around + (t + t * q * tail));
}

float twoToThe(int n) { return intBitsToFloat(n + 127 << 23); }

// smallPower multiplies, so that a result which a float can hold is exact.
float smallPower(float x, int n) {
    float product = 1;
    [[unroll]] for (int bit = 3; bit >= 0; bit--) product = product * product * ((abs(n) >> bit & 1) != 0 ? x : 1);
    return n < 0 ? quotient(1, product) : product;
}

// positivePower keeps the exponent of x apart from its digits, whose logarithm is small and so loses little in the product with y.
float positivePower(float x, float y) {
    int lift = x < twoToThe(-126) ? 24 : 0, bits = floatBitsToInt(x * twoToThe(lift)), exponent = bits - 0x3f3504f3 >> 23;
    float whole = exponent - lift, fraction = logarithm(intBitsToFloat(bits - (exponent << 23))) * 1.44269504089;
    float rough = y * (whole + fraction), n = roundEven(rough);
    if (abs(rough) > 200) return rough > 0 ? INFINITY : 0;
    if (y == roundEven(y) && abs(y) < 16 && abs(rough) < 120) return smallPower(x, int(y));
    precise float rest = highHalf(y) * whole - n + (y - highHalf(y)) * whole + y * fraction;
    precise float value = exp2(rest) * twoToThe(int(n) >> 1) * twoToThe(int(n) + 1 >> 1);
    return value;
}

// power has the special cases of C's pow.
float power(float x, float y) {
    if ((floatBitsToUint(y) << 1) == 0 || floatBitsToUint(x) == 0x3f800000u) return 1;
    if (isNaN(x) || isNaN(y)) return NAN;
    y = clamp(y, -1e10, 1e10); // which is even, and takes any size but 1 out of range
    bool infinite = (floatBitsToUint(x) << 1) == 0xff000000u, integer = y == roundEven(y);
    if (x < 0 && !infinite && !integer) return NAN;
    float size = x == 0 || infinite ? (infinite == y > 0 ? INFINITY : 0) : positivePower(abs(x), y);
    return integer && y / 2 != roundEven(y / 2) ? signedAs(x, size) : size;
}
