// Draws the wires of a block.

import { range } from "../range.ts";
import type { Wire } from "../scene.ts";
import { type Band, lanesNeeded } from "./layered.ts";
import type { Block, Node, ValueNet } from "./measure.ts";

const inletGap = 18;
const arrowhead = "m-3.5 -5l3.5 4.5l3.5 -4.5";

/** Returns where a wire is as it leaves a layer. */
function exitOf(net: ValueNet, layer: number): number {
  return net.lanes[layer - net.from.layer - 1] ?? net.from.x + net.outlet.x;
}

/** Spreads the wires that reach a node along its top, in the order in which they arrive. */
function inletsOf(node: Node, nets: ValueNet[]): Map<ValueNet, number> {
  const arrival = (net: ValueNet) => exitOf(net, node.layer - 1);
  const sorted = nets.toSorted((a, b) => arrival(a) - arrival(b));
  const gap = Math.min(inletGap, (node.card?.width ?? 0) / (nets.length + 1));
  // A wire that comes from straight above stays straight, if the others then still fit.
  const straight = sorted.findIndex((net) => arrival(net) === node.x);
  const middle = straight >= 0 && nets.length <= 2 ? straight : (nets.length - 1) / 2;
  return new Map(sorted.map((net, i) => [net, Math.round(node.x + (i - middle) * gap)]));
}

function wireOf(net: ValueNet, bands: Band[], inlet: (reader: Node) => number, left: number, top: number): Wire {
  const { from, to, lanes, outlet } = net;
  const band = (layer: number) => bands[layer] as Band;
  const curve = (x0: number, y0: number, x1: number, y1: number) => {
    const middle = top + (y0 + y1) / 2;
    return `M${left + x0} ${top + y0}C${left + x0} ${middle} ${left + x1} ${middle} ${left + x1} ${top + y1}`;
  };
  const down = (y: number) => `V${top + y}`;
  const direct = lanes.length < lanesNeeded(net);
  const [startX, startY] = [from.x + outlet.x, from.y + from.height];

  let path = `M${left + startX} ${top + startY}`;
  for (const [i, x] of lanes.entries()) {
    const layer = from.layer + i;
    if (x !== exitOf(net, layer)) {
      path += down(band(layer).bottom) + curve(exitOf(net, layer), band(layer).bottom, x, band(layer + 1).top);
    }
  }
  path += down(band(from.layer + lanes.length).bottom);
  for (const reader of to) {
    const layer = direct ? from.layer : reader.layer - 1;
    path += curve(exitOf(net, layer), band(layer).bottom, inlet(reader), reader.y - 4) + down(reader.y) + arrowhead;
  }

  const [x0, x1] = range([startX, ...lanes, ...to.map(inlet)]);
  const [, endY] = range(to.map(({ y }) => y));
  return { value: outlet.value, path, direct, x: left + x0, y: top + startY, width: x1 - x0, height: endY - startY };
}

/** Returns the wires of a block whose corner is at `left` and `top`. */
export function route({ nodes, nets, bands }: Block, left: number, top: number): Wire[] {
  const arriving = new Map(nodes.map((node) => [node, [] as ValueNet[]]));
  for (const net of nets) {
    for (const reader of net.to) {
      arriving.get(reader)?.push(net);
    }
  }
  const inlets = new Map([...arriving].map(([node, nets]) => [node, inletsOf(node, nets)]));
  return nets.map((net) => wireOf(net, bands, (reader) => inlets.get(reader)?.get(net) ?? reader.x, left, top));
}
