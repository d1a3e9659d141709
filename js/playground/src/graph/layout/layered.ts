// A layered layout whose time and memory are linear. All the readers of a value share one wire, and so one lane.

import { range } from "../range.ts";
import { reduceCrossings } from "./order.ts";
import { placeHorizontally } from "./place.ts";
import { addVertex, link, type Vertex } from "./vertex.ts";

/** Something to lay out. The layout sets `layer`, `x` (the centre) and `y` (the top). */
export interface Item {
  width: number;
  height: number;
  layer: number;
  x: number;
  y: number;
}

/** A wire from one item to later ones. The layout sets `lanes`: its x in each layer that it passes. */
export interface Net<T extends Item> {
  from: T;
  to: T[];
  lanes: number[];
}

/** The vertical extent of a layer. */
export interface Band {
  top: number;
  bottom: number;
}

/** The most lanes in one layout. The longest wires of a graph that needs more get none, and are drawn directly. */
const laneBudget = 60_000;
const layerGap = 22;
const maxLayerGap = 90;
/** The gap under a layer grows by this share of the farthest that a wire moves sideways in it. */
const gapPerShift = 0.12;

/** Puts each item that nothing reads as high as it can be, and every other right above its first reader. */
function assignLayers(items: Item[], nets: Net<Item>[]): void {
  const readers = new Map(items.map((item) => [item, [] as Item[][]]));
  for (const net of nets) {
    readers.get(net.from)?.push(net.to);
  }
  const readersOf = (item: Item) => readers.get(item)?.flat() ?? [];
  for (const item of items) {
    for (const reader of readersOf(item)) {
      reader.layer = Math.max(reader.layer, item.layer + 1);
    }
  }
  for (const item of items.toReversed().filter((item) => readersOf(item).length > 0)) {
    item.layer = range(readersOf(item).map(({ layer }) => layer))[0] - 1;
  }
}

/** Returns how many layers a wire passes. */
export function lanesNeeded({ from, to }: Net<Item>): number {
  return Math.max(range(to.map(({ layer }) => layer))[1] - from.layer - 1, 0);
}

function withinBudget(nets: Net<Item>[]): Set<Net<Item>> {
  let left = laneBudget;
  const shortestFirst = nets.map((net) => ({ net, lanes: lanesNeeded(net) })).sort((a, b) => a.lanes - b.lanes);
  const affordable = shortestFirst.filter(({ lanes }) => {
    left -= lanes;
    return left >= 0;
  });
  return new Set(affordable.map(({ net }) => net));
}

/** Links a wire's ends through new lanes, and returns those. */
function thread(net: Net<Item>, layers: Vertex[][], vertexOf: (item: Item) => Vertex): Vertex[] {
  const trunk = [vertexOf(net.from)];
  for (const layer of layers.slice(net.from.layer + 1, net.from.layer + 1 + lanesNeeded(net))) {
    const lane = addVertex(layer, 0, true);
    link(trunk.at(-1) as Vertex, lane);
    trunk.push(lane);
  }
  for (const reader of net.to) {
    link(trunk[reader.layer - net.from.layer - 1] as Vertex, vertexOf(reader));
  }
  return trunk.slice(1);
}

function stack(items: Item[], layers: Vertex[][]): Band[] {
  const heights = layers.map(() => 0);
  for (const { layer, height } of items) {
    heights[layer] = Math.max(heights[layer] as number, height);
  }
  let top = 0;
  return layers.map((layer, i) => {
    const band = { top, bottom: top + (heights[i] as number) };
    const [, shift] = range([0, ...layer.flatMap(({ x, below }) => below.map((lower) => Math.abs(lower.x - x)))]);
    top = band.bottom + Math.round(Math.min(layerGap + gapPerShift * shift, maxLayerGap));
    return band;
  });
}

/** Lays out items, of which each must come before its readers. */
export function layOut(items: Item[], nets: Net<Item>[]): { width: number; height: number; bands: Band[] } {
  assignLayers(items, nets);
  const layers = Array.from({ length: range([-1, ...items.map(({ layer }) => layer)])[1] + 1 }, (): Vertex[] => []);
  const vertices = new Map(items.map((item) => [item, addVertex(layers[item.layer] as Vertex[], item.width, false)]));
  const vertexOf = (item: Item) => vertices.get(item) as Vertex;
  const affordable = withinBudget(nets);
  const trunks = nets
    .filter((net) => affordable.has(net))
    .map((net) => ({ net, lanes: thread(net, layers, vertexOf) }));

  reduceCrossings(layers);
  const width = placeHorizontally(layers);
  const bands = stack(items, layers);

  for (const item of items) {
    item.x = Math.round(vertexOf(item).x);
    item.y = (bands[item.layer] as Band).top;
  }
  for (const { net, lanes } of trunks) {
    net.lanes = lanes.map(({ x }) => Math.round(x));
  }
  return { width, height: bands.at(-1)?.bottom ?? 0, bands };
}
