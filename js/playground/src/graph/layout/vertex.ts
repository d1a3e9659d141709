/** A place in a layer: for a node, or for a lane in which a wire passes the layer. */
export interface Vertex {
  isLane: boolean;
  width: number;
  above: Vertex[];
  below: Vertex[];
  /** How many nodes the longest path to it passes, itself among them. */
  depth: number;
  /** The place in the layer, from the left. */
  order: number;
  /** The centre. */
  x: number;
}

export type Side = "above" | "below";

export function addVertex(layer: Vertex[], width: number, isLane: boolean): Vertex {
  const vertex = { isLane, width, above: [], below: [], depth: 0, order: layer.length, x: 0 };
  layer.push(vertex);
  return vertex;
}

export function link(upper: Vertex, lower: Vertex): void {
  if (!lower.above.includes(upper)) {
    upper.below.push(lower);
    lower.above.push(upper);
  }
}
