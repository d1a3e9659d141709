// driver.Map. The formula comes as specialization constants, so the driver compiles it to straight code.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "math.glsl"
#include "transcendental.glsl"

// The table has, from numbersAt on, two numbers for each instruction.
layout(push_constant) uniform Push { int count, rank, viewsAt, numbersAt; FIRST_GROUP; };
WRITE(1, float, result);
READ(2, float, input0);
READ(3, float, input1);
READ(4, float, input2);
READ(5, float, input3);
READ(6, float, input4);
READ(7, float, input5);
READ(8, float, input6);
READ(9, float, input7);

layout(constant_id = 0) const int VIEWS = 1;
layout(constant_id = 1) const int LENGTH = 1;
#include "walk.glsl"

// An instruction's bytes are, from the lowest, its opcode and its operands A, B and C.
// A holds the index of an input, and B the kind of an activation.
#define SLOT(id) layout(constant_id = id) const int slot##id = 0;
SLOT(2) SLOT(3) SLOT(4) SLOT(5) SLOT(6) SLOT(7) SLOT(8) SLOT(9)
SLOT(10) SLOT(11) SLOT(12) SLOT(13) SLOT(14) SLOT(15) SLOT(16) SLOT(17)
SLOT(18) SLOT(19) SLOT(20) SLOT(21) SLOT(22) SLOT(23) SLOT(24) SLOT(25)
SLOT(26) SLOT(27) SLOT(28) SLOT(29) SLOT(30) SLOT(31) SLOT(32) SLOT(33)
SLOT(34) SLOT(35) SLOT(36) SLOT(37) SLOT(38) SLOT(39) SLOT(40) SLOT(41)
SLOT(42) SLOT(43) SLOT(44) SLOT(45) SLOT(46) SLOT(47) SLOT(48) SLOT(49)
SLOT(50) SLOT(51) SLOT(52) SLOT(53) SLOT(54) SLOT(55) SLOT(56) SLOT(57)
SLOT(58) SLOT(59) SLOT(60) SLOT(61) SLOT(62) SLOT(63) SLOT(64) SLOT(65)
int code[64] = int[](
    slot2, slot3, slot4, slot5, slot6, slot7, slot8, slot9,
    slot10, slot11, slot12, slot13, slot14, slot15, slot16, slot17,
    slot18, slot19, slot20, slot21, slot22, slot23, slot24, slot25,
    slot26, slot27, slot28, slot29, slot30, slot31, slot32, slot33,
    slot34, slot35, slot36, slot37, slot38, slot39, slot40, slot41,
    slot42, slot43, slot44, slot45, slot46, slot47, slot48, slot49,
    slot50, slot51, slot52, slot53, slot54, slot55, slot56, slot57,
    slot58, slot59, slot60, slot61, slot62, slot63, slot64, slot65);

// The values of driver.Opcode.
const int INPUT = 0, CONSTANT = 1, ACTIVATE = 2, NEG = 3, ABS = 4, SQRT = 5, EXP = 6, LOG = 7, ERF = 8, FLOOR = 9,
    ADD = 10, SUB = 11, MUL = 12, DIV = 13, MAX = 14, MIN = 15, LESS = 16, EQUAL = 17, SELECT = 18, POW = 19,
    SIN = 20, COS = 21, ATAN = 22, ROUND = 23;

float terms[64];

float fetch(int index) {
    switch (index) {
    case 0: return input0[offsets[1]];
    case 1: return input1[offsets[2]];
    case 2: return input2[offsets[3]];
    case 3: return input3[offsets[4]];
    case 4: return input4[offsets[5]];
    case 5: return input5[offsets[6]];
    case 6: return input6[offsets[7]];
    }
    return input7[offsets[8]];
}

float evaluate(int instruction, int numbers) {
    int opcode = instruction & 255, first = instruction >> 8 & 255, second = instruction >> 16 & 255;
    if (opcode == INPUT) return fetch(first);
    if (opcode == CONSTANT) return tableFloat(numbers);
    float a = terms[first];
    if (opcode == ACTIVATE) return activate(second, a, tableFloat(numbers), tableFloat(numbers + 1));
    float b = terms[second];
    // Each instruction rounds once, as on the CPU.
    precise float value;
    switch (opcode) {
    case NEG: return -a;
    case ABS: return abs(a);
    case SQRT: return squareRoot(a);
    case EXP: return exponential(a);
    case LOG: return logarithm(a);
    case ERF: return errorFunction(a);
    case FLOOR: return floor(a);
    case ROUND: return roundEven(a);
    case SIN: return sine(a);
    case COS: return cosine(a);
    case ATAN: return arcTangent(a);
    case POW: return power(a, b);
    case MAX: return maxOrNaN(a, b);
    case MIN: return minOrNaN(a, b);
    case DIV: return quotient(a, b);
    case LESS: return float(a < b);
    case EQUAL: return float(a == b);
    case ADD: value = a + b; break;
    case SUB: value = a - b; break;
    case MUL: value = a * b; break;
    case SELECT: return a == 0 ? terms[instruction >> 24] : b;
    }
    return value;
}

void main() {
    if (threadIndex() >= count) return;
    walk(threadIndex());
    [[unroll]] for (int i = 0; i < LENGTH; i++) terms[i] = evaluate(code[i], numbersAt + 2 * i);
    result[offsets[0]] = terms[LENGTH - 1];
}
