// Gives each op of a block its size and its place, from the innermost region outwards.
import type { Op, Value } from "paddle-pir";
import { ellipsize, formatType, nameOf } from "../../program/format.ts";
import { range } from "../range.ts";
import { type Card, cells, metrics, type Rect, rowsWidth, type Tag } from "../scene.ts";
import { type Context, type Folded, fold, isFolded } from "./fold.ts";
import { type Band, type Item, layOut, type Net } from "./layered.ts";

/** A tag, whose x is that of its centre from the centre of its node. */
export type Outlet = Omit<Tag, "y" | "height" | "hangs">;

/** A card with the tags under it. A value that enters a region is a tag alone. */
export interface Node extends Item {
  card?: Omit<Card, "x" | "y" | "frames">;
  regions: Block[];
  outlets: Outlet[];
}

export interface ValueNet extends Net<Node> {
  outlet: Outlet;
}

export interface Block {
  width: number;
  height: number;
  bands: Band[];
  nodes: Node[];
  nets: ValueNet[];
}

const maxTagText = 52;
const minCardWidth = 64;
const minFrameWidth = 72;

export function frameSize({ width, height }: Block): Pick<Rect, "width" | "height"> {
  return {
    width: Math.max(width, minFrameWidth) + 2 * metrics.framePadding,
    height: metrics.frameTitleHeight + height + metrics.framePadding,
  };
}

/** Returns the height of a card's title and rows. */
export function headHeight({ rows }: Pick<Card, "rows">): number {
  return metrics.titleHeight + (rows.length > 0 ? rows.length * metrics.rowHeight + 6 : 0);
}

function measureCard(card: Folded["card"], regions: Block[]): Omit<Card, "x" | "y" | "frames"> {
  const { titleAdvance, smallAdvance, padding, toggleWidth } = metrics;
  const frames = regions.map(frameSize);
  const note = card.note ? (cells(card.note) + 1) * smallAdvance : 0;
  const [, inner] = range([
    cells(card.title) * titleAdvance + note + (card.open === undefined ? 0 : toggleWidth),
    frames.reduce((sum, { width }) => sum + width + padding, -padding),
    rowsWidth(card.rows),
  ]);
  const [, body] = range([0, ...frames.map(({ height }) => height + 2 * padding)]);
  const width = 2 * Math.ceil(Math.max(inner + 2 * padding, minCardWidth) / 2);
  return { ...card, width, height: headHeight(card) + body };
}

function measureNode(tags: Omit<Outlet, "x" | "width">[], card?: Node["card"], regions: Block[] = []): Node {
  const { smallAdvance, tagPadding, tagGap, tagHeight, stem } = metrics;
  const outlets = tags.map((tag) => ({
    ...tag,
    x: 0,
    width: Math.ceil(cells(tag.text) * smallAdvance) + 2 * tagPadding,
  }));
  const rowWidth = outlets.reduce((sum, { width }) => sum + width + tagGap, -tagGap);
  let left = -rowWidth / 2;
  for (const outlet of outlets) {
    outlet.x = Math.round(left + outlet.width / 2);
    left += outlet.width + tagGap;
  }
  const height = (card?.height ?? 0) + (outlets.length > 0 ? tagHeight + (card ? stem : 0) : 0);
  return { card, regions, outlets, width: Math.max(card?.width ?? 0, rowWidth), height, layer: 0, x: 0, y: 0 };
}

function tagOf(op: Op, value: Value, prefix = ""): Omit<Outlet, "x" | "width"> {
  return { op: op.id, value: value.label, text: prefix + ellipsize(formatType(value), maxTagText) };
}

/** Returns the results that get a tag: those that are read, or else the first. */
function shownResults(op: Op, { index }: Context): Value[] {
  const read = op.results.filter(({ label }) => index.isRead(label));
  return read.length > 0 ? read : op.results.slice(0, 1);
}

export function measureBlock(ops: Op[], context: Context): Block {
  const nodes: Node[] = [];
  const nets = new Map<string, ValueNet>();
  const add = (node: Node) => {
    nodes.push(node);
    for (const outlet of node.outlets) {
      nets.set(outlet.value, { outlet, from: node, to: [], lanes: [] });
    }
  };

  for (const op of ops.filter((op) => !isFolded(op, context.index))) {
    const { card, reads } = fold(op, context);
    const regions = card.open ? op.regions.map((region) => measureBlock(region.ops, context)) : [];
    const tags = shownResults(op, context).map((value) => tagOf(op, value));
    const node = measureNode(tags, measureCard(card, regions), regions);
    for (const label of reads) {
      const outer = nets.has(label) ? undefined : context.index.definition(label);
      if (outer) {
        add(measureNode([tagOf(outer.op, outer.value, `${ellipsize(nameOf(outer.value), maxTagText)}: `)]));
      }
      nets.get(label)?.to.push(node);
    }
    add(node);
  }

  const wired = [...nets.values()].filter(({ to }) => to.length > 0);
  return { ...layOut(nodes, wired), nodes, nets: wired };
}
