// Rewrites the data of a Go program so that it gzips better.
import { opcode, Reader, sized } from "./binary.mjs";

const activeSegment = 0x00;

/** Returns the initial memory. Go's linker writes it in 100,000 segments, whose addresses gzip worse than the zeros between. */
function initialMemory(section) {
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

/** Returns a data section of one segment. */
export function joinSegments(section) {
  return Buffer.concat([Buffer.of(1, activeSegment, opcode.i32Const, 0, opcode.end), sized(initialMemory(section))]);
}
