// Rewrites the data of a Go program so that it gzips better.
import { opcode, Reader, sized } from "./binary.mjs";

const activeSegment = 0x00;

/** Returns the initial memory. Go's linker writes it in 100,000 segments, whose addresses gzip worse than the zeros between. */
function joinSegments(section) {
  const reader = new Reader(section);
  const segments = reader.vector(() => {
    reader.expect(activeSegment, opcode.i32Const);
    const address = reader.number();
    reader.expect(opcode.end);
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

/** Returns a data section of one segment. */
export function shrinkData(section) {
  const memory = joinSegments(section);
  dropLines(memory);
  return Buffer.concat([Buffer.of(1, activeSegment, opcode.i32Const, 0, opcode.end), sized(memory)]);
}
