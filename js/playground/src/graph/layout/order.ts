import type { Side, Vertex } from "./vertex.ts";

const rounds = 3;

/** Sorts a layer by the mean place of each vertex's neighbours. A vertex that has none stays where it is. */
function sortLayer(layer: Vertex[], side: Side): void {
  const movable = layer
    .filter((vertex) => vertex[side].length > 0)
    .map((vertex) => ({ vertex, key: vertex[side].reduce((sum, { order }) => sum + order, 0) / vertex[side].length }));
  const places = movable.map(({ vertex }) => vertex.order);
  for (const [i, { vertex }] of movable.sort((a, b) => a.key - b.key).entries()) {
    vertex.order = places[i] as number;
    layer[vertex.order] = vertex;
  }
}

/** Orders the layers so that few wires cross. The last sweep goes down, after which no two lanes do. */
export function reduceCrossings(layers: Vertex[][]): void {
  const sweep = (side: Side) => {
    for (const layer of side === "above" ? layers : layers.toReversed()) {
      sortLayer(layer, side);
    }
  };
  sweep("above");
  for (let round = 0; round < rounds; round++) {
    sweep("below");
    sweep("above");
  }
}
