// Before each call, Go stores the address to return to. It is a constant: the function's number, then 16 bits for the place in it.
// So no two functions are alike, not even two instances of one generic function. With the number in a local, they are.
import { edited, leb128, opcode, Reader, signedLeb128, stackPointer } from "./binary.mjs";

const [i32, i64] = [0x7f, 0x7e];
const placeLimit = 2 ** 16;
const firstNumber = 0x1000;
/** The new local follows the stack pointer, so that it has the same index in every function. */
const entry = stackPointer + 1;
/** Makes room on the stack, and starts the constant. */
const push = [
  ...[opcode.i32Const, 8, opcode.i32Sub, opcode.localTee, stackPointer, opcode.globalSet, 0],
  ...[opcode.localGet, stackPointer, opcode.i64Const],
];
const store = [opcode.i64Store, 3, 0];

/** Reads the pushing of a constant, if that is next, and returns the constant and where its instruction is. */
function readPush(reader) {
  if (!reader.accept(...push)) {
    return undefined;
  }
  const start = reader.position - 1;
  const address = reader.number();
  const end = reader.position;
  const isNegative = reader.bytes[end - 1] & 0x40;
  return !isNegative && reader.accept(...store) ? { address, start, end } : undefined;
}

/** Returns a function that spells out its own number only once. `index` is its place among the module's bodies. */
export function factorReturnAddresses(body, index) {
  const reader = new Reader(body);
  const groups = reader.number();
  if (groups === 0 || !reader.accept(1, i32)) {
    return body; // it has no stack pointer
  }
  const base = (firstNumber + index) * placeLimit;
  const edits = [{ start: 0, end: reader.position, bytes: [...leb128(groups + 1), 1, i32, 1, i64] }];
  reader.position = 0;
  reader.locals();
  const setEntry = [opcode.i64Const, ...signedLeb128(base), opcode.localSet, entry];
  edits.push({ start: reader.position, end: reader.position, bytes: setEntry });
  let hasCalls = false;
  while (!reader.done) {
    const start = reader.position;
    const pushed = body[start] === push[0] && readPush(reader);
    if (pushed && base <= pushed.address && pushed.address < base + placeLimit) {
      const sum = [opcode.localGet, entry, opcode.i64Const, ...signedLeb128(pushed.address - base), opcode.i64Add];
      edits.push({ start: pushed.start, end: pushed.end, bytes: sum });
      hasCalls = true;
      continue;
    }
    reader.position = start;
    const code = reader.instruction();
    const local = opcode.localGet <= code && code <= opcode.localTee ? new Reader(body, start + 1).number() : 0;
    if (local >= entry) {
      edits.push({ start: start + 1, end: reader.position, bytes: leb128(local + 1) });
    }
  }
  return hasCalls ? edited(body, edits) : body;
}
