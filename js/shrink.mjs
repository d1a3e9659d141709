// node shrink.mjs FILE.wasm... rewrites the data of Go programs so that it gzips better. It leaves their code alone.
import { readFileSync, writeFileSync } from "node:fs";

const preambleSize = 8;
const dataSection = 11;
const [activeSegment, i32Const, end] = [0x00, 0x41, 0x0b];

class Reader {
  constructor(bytes, position = 0) {
    Object.assign(this, { bytes, position });
  }

  take(size) {
    this.position += size;
    return this.bytes.subarray(this.position - size, this.position);
  }

  /** Reads a LEB128 number that is not negative. */
  number() {
    const [byte] = this.take(1);
    return byte < 0x80 ? byte : byte - 0x80 + 0x80 * this.number();
  }

  expect(byte) {
    if (this.take(1)[0] !== byte) {
      throw new Error(`byte ${this.position - 1} of the data section is not what Go's linker writes`);
    }
  }
}

function leb128(n) {
  return n < 0x80 ? [n] : [0x80 | (n & 0x7f), ...leb128(n >>> 7)];
}

/** Returns the initial memory. Go's linker writes it in 100,000 segments, whose addresses gzip worse than the zeros between. */
function joinSegments(section) {
  const reader = new Reader(section);
  const segments = Array.from({ length: reader.number() }, () => {
    reader.expect(activeSegment);
    reader.expect(i32Const);
    const address = reader.number();
    reader.expect(end);
    return { address, bytes: reader.take(reader.number()) };
  });
  const memory = Buffer.alloc(segments.reduce((size, { address, bytes }) => Math.max(size, address + bytes.length), 0));
  for (const { address, bytes } of segments) {
    memory.set(bytes, address);
  }
  return memory;
}

/** The start of the runtime's pcHeader, whose magic number stands for the layout below. */
const tableMagic = Buffer.of(0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 8);
const header = { functions: 8, units: 40, pcTables: 56, records: 64 };
const record = { sp: 16, file: 20, line: 24, dataCount: 28, unit: 32, startLine: 36, data: 44 };

/** Zeroes the tables of files and lines, which only stack traces read. The runtime then has "?" for a function's place. */
function dropLines(memory) {
  const start = memory.indexOf(tableMagic);
  if (start < 0) {
    throw new Error("this version of Go lays out its function table in another way");
  }
  const word = (address) => memory.readUInt32LE(address);
  const [tables, records] = [start + word(start + header.pcTables), start + word(start + header.records)];
  const [all, needed] = [new Set(), new Set([0])];
  for (let i = 0; i < word(start + header.functions); i++) {
    const at = records + word(records + 8 * i + 4);
    needed.add(word(at + record.sp));
    for (let j = 0; j < word(at + record.dataCount); j++) {
      needed.add(word(at + record.data + 4 * j));
    }
    all.add(word(at + record.file)).add(word(at + record.line));
    for (const field of [record.file, record.line, record.unit, record.startLine]) {
      memory.writeUInt32LE(0, at + field);
    }
  }
  memory.fill(0, start + word(start + header.units), tables); // the files' names
  // Tables lie end to end, and one may serve several purposes.
  const offsets = Uint32Array.from(new Set([...all, ...needed, records - tables])).sort();
  offsets.subarray(0, -1).forEach((offset, i) => {
    if (!needed.has(offset)) {
      memory.fill(0, tables + offset, tables + offsets[i + 1]);
    }
  });
}

function shrinkData(section) {
  const memory = joinSegments(section);
  dropLines(memory);
  return Buffer.concat([Buffer.of(1, activeSegment, i32Const, 0, end, ...leb128(memory.length)), memory]);
}

for (const file of process.argv.slice(2)) {
  const reader = new Reader(readFileSync(file));
  const parts = [reader.take(preambleSize)];
  while (reader.position < reader.bytes.length) {
    const [id] = reader.take(1);
    const section = reader.take(reader.number());
    const contents = id === dataSection ? shrinkData(section) : section;
    parts.push(Buffer.of(id, ...leb128(contents.length)), contents);
  }
  writeFileSync(file, Buffer.concat(parts));
}
