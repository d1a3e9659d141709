// A scene is a program as it is drawn: plain data, in absolute coordinates.
import type { Family } from "../program/family.ts";

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A parameter or a constant, folded into an op that reads it. */
export interface Row {
  op: number;
  name: string;
  text: string;
}

/** An op. */
export interface Card extends Rect {
  op: number;
  family: Family;
  title: string;
  /** What follows the title: the name of an input, say. */
  note: string;
  rows: Row[];
  /** The ops with no card of their own that this one stands for, its rows among them. */
  absorbed: number[];
  /** Set for an op with regions. */
  open?: boolean;
  frames: Frame[];
}

/** The frame of a region, from the corner of its card. */
export interface Frame extends Rect {
  title: string;
}

/** The type of a value, at the head of its wire. */
export interface Tag extends Rect {
  /** It hangs from a card. One that does not stands for a value that enters a region. */
  hangs: boolean;
  op: number;
  value: string;
  text: string;
}

export interface Wire extends Rect {
  value: string;
  path: string;
  /** The wire has no lane, and passes behind the cards. */
  direct: boolean;
}

export interface Scene {
  width: number;
  height: number;
  cards: Card[];
  tags: Tag[];
  wires: Wire[];
}

/** The sizes that layout and drawing agree on. All text is monospaced, so that a worker can measure it. */
export const metrics = {
  titleAdvance: 7.6,
  smallAdvance: 6.4,
  padding: 10,
  titleHeight: 28,
  rowHeight: 17,
  toggleWidth: 20,
  tagHeight: 17,
  tagPadding: 6,
  tagGap: 6,
  stem: 7,
  framePadding: 14,
  frameTitleHeight: 24,
};

/** Returns a text's width in cells: East Asian characters take two. */
export function cells(text: string): number {
  return text.length + (text.match(/[\u2e80-\uffef]/g)?.length ?? 0);
}

export function rowsWidth(rows: Row[]): number {
  return Math.max(0, ...rows.map(({ name, text }) => cells(name) + 2 + cells(text))) * metrics.smallAdvance;
}

export function overlaps(a: Rect, b: Rect): boolean {
  return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;
}

export function centreOf({ x, y, width, height }: Rect): { x: number; y: number } {
  return { x: x + width / 2, y: y + height / 2 };
}

/** Returns the card of an op, or else the first that stands for it. */
export function cardOf(scene: Scene, op: number): Card | undefined {
  return scene.cards.find((card) => card.op === op) ?? scene.cards.find((card) => card.absorbed.includes(op));
}
