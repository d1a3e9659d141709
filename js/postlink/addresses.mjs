// Go works out the address of a slot of its stack in 64 bits, which WebAssembly then has to narrow again:
//
//   local.get SP  i64.extend_i32_u  i64.const N  i64.add  i32.wrap_i64  ...  i64.store offset=0
//
// A load or a store can add N by itself. That takes a tenth off the code.
import { edited, leb128, opcode, Reader, stackPointer } from "./binary.mjs";

const within = (code, first, last) => first <= code && code <= last;
const isLoad = (code) => within(code, 0x28, 0x35);
const isStore = (code) => within(code, 0x36, 0x3e);

/** Returns how many values an instruction takes and gives, if it is one of those that commonly compute what is stored. */
function effectOf(code) {
  if (code === opcode.localGet || code === opcode.globalGet || within(code, opcode.i32Const, opcode.f64Const)) {
    return [0, 1];
  }
  if (isLoad(code) || code === opcode.extend || code === opcode.wrap || code === opcode.localTee) {
    return [1, 1];
  }
  return within(code, opcode.i64Add, opcode.i64RotateRight) ? [2, 1] : undefined;
}

/** Reads the address of a slot, if one is next, and returns its offset. */
function readSlot(reader) {
  if (!reader.accept(opcode.localGet, stackPointer, opcode.extend, opcode.i64Const)) {
    return undefined;
  }
  const offset = reader.number();
  const isNegative = reader.bytes[reader.position - 1] & 0x40;
  return !isNegative && offset < 2 ** 30 && reader.accept(opcode.i64Add, opcode.wrap) ? offset : undefined;
}

/** Returns the position of the offset of the load or store that takes the address just read, if that offset is 0. */
function findUse(reader) {
  for (let above = 0; ; ) {
    const start = reader.position;
    const code = reader.instruction();
    if ((isLoad(code) && above === 0) || (isStore(code) && above === 1)) {
      return reader.bytes[start + 2] === 0 ? start + 2 : undefined; // after the opcode and the alignment
    }
    const [takes = Infinity, gives] = effectOf(code) ?? [];
    if (takes > above) {
      return undefined;
    }
    above += gives - takes;
  }
}

/** Returns a function whose loads and stores on the stack have their offsets in them. */
export function foldAddresses(body) {
  const reader = new Reader(body);
  reader.locals();
  const edits = [];
  while (!reader.done) {
    const start = reader.position;
    const offset = readSlot(reader);
    const use = offset === undefined ? undefined : findUse(new Reader(body, reader.position));
    if (use === undefined) {
      reader.position = start;
      reader.instruction();
    } else {
      edits.push(
        { start: start + 2, end: reader.position, bytes: [] },
        { start: use, end: use + 1, bytes: leb128(offset) },
      );
    }
  }
  edits.sort((a, b) => a.start - b.start);
  return edited(body, edits);
}
