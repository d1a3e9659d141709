// Puts a module's functions in another order. Go knows them by their places in the table, and those stay.
import { edited, leb128, opcode, Reader, section, vector } from "./binary.mjs";

const functionKind = 0;

function countImports(bytes) {
  const reader = new Reader(bytes);
  return reader.vector(() => {
    reader.take(reader.number()); // the module
    reader.take(reader.number()); // the name
    reader.expect(functionKind);
    return reader.number();
  }).length;
}

function renumberCalls(body, renumbered) {
  const reader = new Reader(body);
  reader.locals();
  const edits = [];
  while (!reader.done) {
    const start = reader.position + 1;
    if (reader.instruction() === opcode.call) {
      edits.push({ start, end: reader.position, bytes: renumbered(new Reader(body, start).number()) });
    }
  }
  return edited(body, edits);
}

function renumberExports(bytes, renumbered) {
  const reader = new Reader(bytes);
  const edits = reader.vector(() => {
    reader.take(reader.number()); // the name
    const kind = reader.byte();
    const start = reader.position;
    const index = reader.number();
    return { start, end: reader.position, bytes: kind === functionKind ? renumbered(index) : leb128(index) };
  });
  return edited(bytes, edits);
}

function renumberTable(bytes, renumbered) {
  const reader = new Reader(bytes);
  reader.expect(1, 0, opcode.i32Const);
  reader.number();
  reader.expect(opcode.end);
  const head = bytes.subarray(0, reader.position);
  return Buffer.concat([head, vector(reader.vector(() => Buffer.from(renumbered(reader.number()))))]);
}

/** Rewrites the sections that name functions, and returns the bodies in the new order, which lists their old indices. */
export function reorder(sections, bodies, order) {
  const imports = countImports(sections.get(section.import));
  const places = new Map(order.map((old, place) => [imports + old, imports + place]));
  const renumbered = (index) => leb128(places.get(index) ?? index);
  const reader = new Reader(sections.get(section.function));
  const types = reader.vector(() => Buffer.from(leb128(reader.number())));
  sections.set(section.function, vector(order.map((old) => types[old])));
  sections.set(section.export, renumberExports(sections.get(section.export), renumbered));
  sections.set(section.element, renumberTable(sections.get(section.element), renumbered));
  return order.map((old) => renumberCalls(bodies[old], renumbered));
}
