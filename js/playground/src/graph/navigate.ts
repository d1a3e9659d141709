import { type Card, centreOf, type Scene } from "./scene.ts";

export const directions = new Map<string, [dx: number, dy: number]>([
  ["ArrowUp", [0, -1]],
  ["ArrowDown", [0, 1]],
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
]);

/** How much more a step across the direction counts than one along it. */
const detourCost = 2;

/** Returns the nearest card in a direction. */
export function neighbour(scene: Scene, from: Card, [dx, dy]: [number, number]): Card | undefined {
  const costOf = (card: Card) => {
    const [x, y] = [centreOf(card).x - centreOf(from).x, card.y - from.y];
    const along = x * dx + y * dy;
    return along > 0 ? along + detourCost * Math.abs(x * dy + y * dx) : Infinity;
  };
  const nearest = scene.cards.reduce((best, card) => (costOf(card) < costOf(best) ? card : best), from);
  return nearest === from ? undefined : nearest;
}
