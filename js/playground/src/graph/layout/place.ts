// Horizontal placement, after Brandes and Köpf: vertices are aligned into straight blocks and packed, once towards
// each corner, and the four results are averaged.
import { range } from "../range.ts";
import type { Side, Vertex } from "./vertex.ts";

const nodeGap = 28;
const laneGap = 14;

/** Vertices that lie one under another. */
interface Block {
  x: number;
  /** The blocks right after this one in some layer, with the distance that each must keep. */
  next: Map<Block, number>;
  waitingFor: number;
  /** The blocks that a wire joins it to. */
  tied: Block[];
}

function measureDepths(vertices: Vertex[]): void {
  for (const vertex of vertices) {
    vertex.depth = range([0, ...vertex.above.map(({ depth }) => depth)])[1] + Number(!vertex.isLane);
  }
}

/** Only the longest path to a node goes straight on. Were a side branch to pull at it, a long chain would lean. */
function isTrunk(upper: Vertex, lower: Vertex): boolean {
  return lower.isLane || upper.depth + 1 === lower.depth;
}

/** A wire leaves a node sideways if the node has a successor of its own, and likewise for a lane that goes on. */
function mayAlign(upper: Vertex, lower: Vertex): boolean {
  if (!isTrunk(upper, lower) || upper.isLane === lower.isLane) {
    return isTrunk(upper, lower);
  }
  const goesOn = upper.below.some((other) => other.isLane === upper.isLane && isTrunk(upper, other));
  const isContinued = lower.above.some((other) => other.isLane === lower.isLane && isTrunk(other, lower));
  return !goesOn && !isContinued;
}

/** Returns the lane on `side` that a lane continues. */
function laneBefore(vertex: Vertex, side: Side): Vertex | undefined {
  return vertex.isLane ? vertex[side].find(({ isLane }) => isLane) : undefined;
}

/** Joins each vertex of a layer to the block of a median neighbour, unless that would cross a lane or a block. */
function alignLayer(layer: Vertex[], side: Side, direction: number, blocks: Map<Vertex, Block>): void {
  const place = (vertex: Vertex) => direction * vertex.order;
  const limits: number[] = [];
  let nextLane = Infinity;
  for (let i = layer.length - 1; i >= 0; i--) {
    limits[i] = nextLane;
    const lane = laneBefore(layer[i] as Vertex, side);
    nextLane = lane ? place(lane) : nextLane;
  }
  let taken = -Infinity;
  for (const [i, vertex] of layer.entries()) {
    const neighbours = vertex[side]
      .filter((other) => (side === "above" ? mayAlign(other, vertex) : mayAlign(vertex, other)))
      .sort((a, b) => place(a) - place(b));
    const medians = neighbours.slice((neighbours.length - 1) >> 1, (neighbours.length >> 1) + 1);
    const partner = medians.find((other) => taken < place(other) && place(other) < (limits[i] as number));
    taken = partner ? place(partner) : taken;
    blocks.set(vertex, (partner && blocks.get(partner)) ?? { x: 0, next: new Map(), waitingFor: 0, tied: [] });
  }
}

function keepApart(layer: Vertex[], blocks: Map<Vertex, Block>): void {
  for (let i = 1; i < layer.length; i++) {
    const [a, b] = [layer[i - 1], layer[i]] as [Vertex, Vertex];
    const [first, second] = [blocks.get(a), blocks.get(b)] as [Block, Block];
    const distance = (a.width + b.width) / 2 + (a.isLane || b.isLane ? laneGap : nodeGap);
    second.waitingFor += first.next.has(second) ? 0 : 1;
    first.next.set(second, Math.max(distance, first.next.get(second) ?? 0));
  }
}

function tie(blocks: Map<Vertex, Block>): void {
  for (const [vertex, block] of blocks) {
    for (const other of vertex.below.map((lower) => blocks.get(lower) as Block).filter((other) => other !== block)) {
      block.tied.push(other);
      other.tied.push(block);
    }
  }
}

/** Pushes every block as far back as it goes, and then lets it come towards those that it is tied to. */
function pack(blocks: Set<Block>): void {
  const sorted = [...blocks].filter((block) => block.waitingFor === 0);
  for (const block of sorted) {
    for (const [next, distance] of block.next) {
      next.x = Math.max(next.x, block.x + distance);
      if (--next.waitingFor === 0) {
        sorted.push(next);
      }
    }
  }
  for (const block of sorted.toReversed()) {
    const [limit] = range([...block.next].map(([next, distance]) => next.x - distance));
    const wish = block.tied.reduce((sum, { x }) => sum + x, 0) / block.tied.length;
    block.x = block.tied.length > 0 ? Math.max(block.x, Math.min(wish, limit)) : block.x;
  }
}

/** Returns the centre of each vertex of `layers.flat()`. */
function placeTowards(layers: Vertex[][], side: Side, direction: number): number[] {
  const blocks = new Map<Vertex, Block>();
  for (const layer of side === "above" ? layers : layers.toReversed()) {
    const directed = direction > 0 ? layer : layer.toReversed();
    alignLayer(directed, side, direction, blocks);
    keepApart(directed, blocks);
  }
  tie(blocks);
  pack(new Set(blocks.values()));
  return layers.flat().map((vertex) => direction * (blocks.get(vertex) as Block).x);
}

/** Sets the x of every vertex, from a left edge at 0, and returns the width of the whole. */
export function placeHorizontally(layers: Vertex[][]): number {
  const vertices = layers.flat();
  measureDepths(vertices);
  const placements = [1, -1].flatMap((direction) =>
    (["above", "below"] as const).map((side) => placeTowards(layers, side, direction)),
  );
  for (const [i, vertex] of vertices.entries()) {
    vertex.x = placements.reduce((sum, placement) => sum + (placement[i] as number), 0) / placements.length;
  }
  const [left, right] = range(vertices.flatMap(({ x, width }) => [x - width / 2, x + width / 2]));
  for (const vertex of vertices) {
    vertex.x -= left;
  }
  return Math.max(right - left, 0);
}
