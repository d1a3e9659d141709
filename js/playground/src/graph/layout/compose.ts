// Turns a program into a scene.
import type { Op } from "paddle-pir";
import { ProgramIndex } from "../../program/ops.ts";
import { type Card, type Frame, metrics, type Scene } from "../scene.ts";
import { type Block, frameSize, headHeight, measureBlock } from "./measure.ts";
import { route } from "./route.ts";

function framesOf(card: Pick<Card, "rows">, regions: Block[]): Frame[] {
  const titles = regions.length === 2 ? ["then", "else"] : ["body"];
  let x = metrics.padding;
  return regions.map((region, i) => {
    const frame = { title: titles[i] ?? "", x, y: headHeight(card) + metrics.padding, ...frameSize(region) };
    x += frame.width + metrics.padding;
    return frame;
  });
}

function addCard(scene: Scene, card: Card, regions: Block[]): void {
  scene.cards.push(card);
  for (const [i, frame] of card.frames.entries()) {
    const region = regions[i] as Block;
    const left = Math.round(card.x + frame.x + (frame.width - region.width) / 2);
    addBlock(scene, region, left, card.y + frame.y + metrics.frameTitleHeight);
  }
}

function addBlock(scene: Scene, block: Block, left: number, top: number): void {
  for (const { card, outlets, regions, x, y, height } of block.nodes) {
    for (const outlet of outlets) {
      const corner = { x: left + x + outlet.x - outlet.width / 2, y: top + y + height - metrics.tagHeight };
      scene.tags.push({ ...outlet, ...corner, height: metrics.tagHeight, hangs: card !== undefined });
    }
    if (card) {
      addCard(scene, { ...card, x: left + x - card.width / 2, y: top + y, frames: framesOf(card, regions) }, regions);
    }
  }
  for (const wire of route(block, left, top)) {
    scene.wires.push(wire);
  }
}

/** Lays out a program, with the regions of the ops in `collapsed` closed. */
export function compose(ops: Op[], collapsed: Set<number>): Scene {
  const block = measureBlock(ops, { index: new ProgramIndex(ops), collapsed });
  const scene = { width: block.width, height: block.height, cards: [], tags: [], wires: [] };
  addBlock(scene, block, 0, 0);
  return scene;
}
