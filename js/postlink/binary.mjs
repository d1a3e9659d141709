// The binary format of WebAssembly, as far as Go writes it.

export const section = { custom: 0, import: 2, function: 3, export: 7, element: 9, code: 10, data: 11 };

/** The local in which a Go function keeps its stack pointer. */
export const stackPointer = 1;

export const opcode = {
  block: 0x02,
  loop: 0x03,
  if: 0x04,
  end: 0x0b,
  br: 0x0c,
  brIf: 0x0d,
  brTable: 0x0e,
  return: 0x0f,
  call: 0x10,
  localGet: 0x20,
  localSet: 0x21,
  localTee: 0x22,
  globalGet: 0x23,
  globalSet: 0x24,
  i64Store: 0x37,
  i32Const: 0x41,
  i64Const: 0x42,
  f64Const: 0x44,
  i32Sub: 0x6b,
  i64Add: 0x7c,
  i64RotateRight: 0x8a,
  wrap: 0xa7,
  extend: 0xad,
};

/**
 * What follows an opcode, as [first opcode, last opcode, how many numbers, how many bytes]. Any other stands alone.
 * The bytes 0xfc and 0xfd each start a second set of opcodes.
 */
const immediates = {
  plain: [
    [0x02, 0x04, 0, 1], // blocks
    [0x0c, 0x0d, 1, 0], // branches
    [0x10, 0x10, 1, 0], // call
    [0x11, 0x11, 2, 0], // call_indirect
    [0x20, 0x24, 1, 0], // locals and globals
    [0x28, 0x3e, 2, 0], // loads and stores
    [0x3f, 0x42, 1, 0], // the memory's size, and integers
    [0x43, 0x43, 0, 4], // f32.const
    [0x44, 0x44, 0, 8], // f64.const
  ],
  252: [
    [10, 10, 2, 0], // memory.copy
    [11, 11, 1, 0], // memory.fill
  ],
  253: [
    [0, 11, 2, 0], // loads and stores of vectors
    [12, 13, 0, 16], // v128.const and shuffle
    [21, 34, 0, 1], // lanes
    [84, 91, 2, 1], // loads and stores of lanes
    [92, 93, 2, 0], // loads that fill with zeros
  ],
};

const firstPrefix = 0xfc;

/** The same by opcode, since a search for each of millions of instructions is slow. */
const layouts = Object.fromEntries(
  Object.entries(immediates).map(([set, ranges]) => [
    set,
    Array.from({ length: 0x200 }, (_, code) => {
      const [, , numbers = 0, bytes = 0] = ranges.find(([low, high]) => low <= code && code <= high) ?? [];
      return { numbers, bytes };
    }),
  ]),
);

export class Reader {
  constructor(bytes, position = 0) {
    this.bytes = bytes;
    this.position = position;
  }

  get done() {
    return this.position >= this.bytes.length;
  }

  byte() {
    return this.bytes[this.position++];
  }

  take(size) {
    this.position += size;
    return this.bytes.subarray(this.position - size, this.position);
  }

  /** Reads a LEB128 number that is not negative. */
  number() {
    const byte = this.byte();
    return byte < 0x80 ? byte : byte - 0x80 + 0x80 * this.number();
  }

  /** Reads a count, and that many items. */
  vector(item) {
    return Array.from({ length: this.number() }, item);
  }

  /** Passes over the locals with which a function starts. */
  locals() {
    this.vector(() => [this.number(), this.byte()]);
  }

  /** Passes over some bytes if they are next, and tells whether they were. */
  accept(...bytes) {
    const found = bytes.every((byte, i) => this.bytes[this.position + i] === byte);
    this.position += found ? bytes.length : 0;
    return found;
  }

  expect(...bytes) {
    if (!this.accept(...bytes)) {
      throw new Error(`byte ${this.position} of a section is not what Go's linker writes`);
    }
  }

  /** Passes over an instruction, and returns its first byte. */
  instruction() {
    const first = this.byte();
    if (first === opcode.brTable) {
      this.vector(() => this.number());
      this.number();
      return first;
    }
    const { numbers, bytes } = first < firstPrefix ? layouts.plain[first] : layouts[first][this.number()];
    for (let i = 0; i < numbers; i++) {
      this.number();
    }
    this.position += bytes;
    return first;
  }
}

export function leb128(n) {
  return n < 0x80 ? [n] : [0x80 | (n & 0x7f), ...leb128(n >>> 7)];
}

/** Puts the length in front of some bytes. */
export function sized(bytes) {
  return Buffer.concat([Buffer.from(leb128(bytes.length)), bytes]);
}

/** Encodes a constant that is not negative. */
export function signedLeb128(n) {
  return n < 0x40 ? [n] : [0x80 | (n % 0x80), ...signedLeb128(Math.floor(n / 0x80))];
}

/** Puts the count in front of some items. */
export function vector(items) {
  return Buffer.concat([Buffer.from(leb128(items.length)), ...items]);
}

/** Applies edits, which are in order. Each puts its `bytes` in the place of those from `start` to `end`. */
export function edited(original, edits) {
  const result = Buffer.alloc(
    edits.reduce((size, { start, end, bytes }) => size + bytes.length - (end - start), original.length),
  );
  let [read, written] = [0, 0];
  for (const { start, end, bytes } of edits) {
    while (read < start) {
      result[written++] = original[read++];
    }
    for (const byte of bytes) {
      result[written++] = byte;
    }
    read = end;
  }
  result.set(original.subarray(read), written);
  return result;
}
