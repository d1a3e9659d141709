// driver.Epilogue. The push constants that it names come first.
#include "math.glsl"

layout(constant_id = 0) const int ACTIVATION = 0;
const int HAS_GAIN = 1, HAS_BIAS = 2, HAS_RESIDUAL = 4;

WRITE(1, float, result);
READ(4, float, gain);
READ(5, float, bias);
READ(6, float, residual);

void finish(int at, int channel, float sum) {
    if ((operands & HAS_GAIN) != 0) sum *= gain[channel];
    if ((operands & HAS_BIAS) != 0) sum += bias[channel];
    if ((operands & HAS_RESIDUAL) != 0) sum += residual[at];
    result[at] = activate(ACTIVATION, sum, alpha, beta) * scale + shift;
}
