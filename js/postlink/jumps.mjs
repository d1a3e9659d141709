// Go compiles a function to a loop around a table of its basic blocks, and makes every jump through that table:
//
//   loop  block block block  (br_table local 0)  end A  end B  end C  end
//
// So "goto C" is: set local 0, and go round the loop. From A or B, one br would do. The detour is slow in itself, and V8
// also takes it for a hot loop, and so spends a start on optimising functions that run once.
import { leb128, opcode, Reader } from "./binary.mjs";

const noResult = 0x40;
/** Each call is followed by a branch out of the outermost block, for a goroutine that is suspended. That block ends so. */
const exitEnd = Buffer.of(opcode.end, opcode.i32Const, 1, opcode.end);
/** Does the same as that branch, but is alike at every depth, and so gzips to nearly nothing. */
const exitIf = Buffer.of(opcode.if, noResult, opcode.i32Const, 1, opcode.return, opcode.end);

/** Reads a function up to its table. It returns nothing for one that has no jumps. */
function readDispatch(reader) {
  reader.locals();
  reader.accept(opcode.globalGet, 0, opcode.localSet, 1); // a copy of the stack pointer
  const hasExit = reader.accept(opcode.block, noResult) && reader.bytes.subarray(-exitEnd.length).equals(exitEnd);
  if (!reader.accept(opcode.loop, noResult)) {
    return undefined;
  }
  let blocks = 0;
  while (reader.accept(opcode.block, noResult)) {
    blocks++;
  }
  if (!reader.accept(opcode.localGet, 0, opcode.brTable)) {
    return undefined;
  }
  const table = [...reader.vector(() => reader.number()), reader.number()];
  // Depths count the blocks that are open inside the loop.
  return { hasExit, depth: blocks, targetDepths: table.map((label) => blocks - label) };
}

/** Reads a jump through the table, if one is next, and returns its entry there. */
function readJump(reader, depth) {
  if (!reader.accept(opcode.i32Const)) {
    return undefined;
  }
  const entry = reader.number();
  return reader.accept(opcode.localSet, 0, opcode.br) && reader.number() === depth ? entry : undefined;
}

/** Reads a jump, or an if with nothing but a jump in it, and returns the branch that does the same. */
function readBranch(reader, depth) {
  if (!reader.accept(opcode.if, noResult)) {
    return { branch: opcode.br, entry: readJump(reader, depth) };
  }
  const entry = readJump(reader, depth + 1);
  return { branch: opcode.brIf, entry: reader.accept(opcode.end) ? entry : undefined };
}

/** Returns a function in which the jumps that go forwards are plain branches. */
export function straightenJumps(body) {
  const reader = new Reader(body);
  let { hasExit, depth = -1, targetDepths } = readDispatch(reader) ?? {};
  /** The table's blocks that have not ended yet. Only those can be branched out of. */
  let ahead = depth;
  let copied = 0;
  const parts = [];
  while (depth >= 0) {
    const start = reader.position;
    if (body[start] === opcode.if || body[start] === opcode.i32Const) {
      const { branch, entry } = readBranch(reader, depth);
      if (targetDepths[entry] <= ahead) {
        parts.push(body.subarray(copied, start), Buffer.of(branch, ...leb128(depth - targetDepths[entry])));
        copied = reader.position;
        continue;
      }
      reader.position = start;
    }
    const passed = reader.instruction();
    if (passed === opcode.brIf && hasExit && new Reader(body, start + 1).number() === depth + 1) {
      parts.push(body.subarray(copied, start), exitIf);
      copied = reader.position;
    } else if (passed === opcode.block || passed === opcode.loop || passed === opcode.if) {
      depth++;
    } else if (passed === opcode.end) {
      depth--;
      ahead = Math.min(ahead, depth);
    }
  }
  return Buffer.concat([...parts, body.subarray(copied)]);
}
