import { useMemo } from "preact/hooks";
import { CardShape } from "./CardShape.tsx";
import { hueOf, type Paint } from "./paint.ts";
import { range } from "./range.ts";
import { type Card, metrics, overlaps, type Rect, type Scene, type Tag } from "./scene.ts";

/** The selected op, and the values that it reads and gives. */
export interface Highlight {
  op?: number;
  value?: string;
  wires: Set<string>;
}

interface Props {
  scene: Scene;
  paint: Paint;
  highlight?: Highlight;
  /** What lies outside is left out. */
  within?: Rect;
}

function visible<T extends Rect>(things: T[], within: Rect | undefined): T[] {
  return within ? things.filter((thing) => overlaps(thing, within)) : things;
}

function TagShape({ tag, selected }: { tag: Tag; selected: boolean }) {
  return (
    <g
      class={selected ? "tag selected" : "tag"}
      data-op={tag.op}
      data-value={tag.value}
      transform={`translate(${tag.x} ${tag.y})`}
    >
      {tag.hangs && <path d={`M${tag.width / 2} 0v${-metrics.stem}`} />}
      <rect width={tag.width} height={tag.height} rx={tag.height / 2} />
      <text x={tag.width / 2} y={12} text-anchor="middle">
        {tag.text}
      </text>
    </g>
  );
}

/** A scene in full detail. */
export function Drawing({ scene, paint, highlight, within }: Props) {
  const slowest = useMemo(() => range([Number.MIN_VALUE, ...(paint.times?.values() ?? [])])[1], [paint.times]);
  const cards = visible(scene.cards, within).map((card) => (
    <CardShape key={card.op} card={card} paint={paint} slowest={slowest} selected={highlight?.op} />
  ));
  // An open region lies under the wires inside it, and every other card over those that pass it.
  const isOpen = (shape: (typeof cards)[number]) => shape.props.card.open;
  return (
    <>
      <g>{cards.filter(isOpen)}</g>
      <g>
        {visible(scene.wires, within).map(({ value, path, direct, x, y }) => (
          <path
            key={`${x} ${y}`}
            class={`wire ${direct ? "direct" : ""} ${highlight?.wires.has(value) ? "selected" : ""}`}
            d={path}
          />
        ))}
      </g>
      <g>{cards.filter((shape) => !isOpen(shape))}</g>
      <g>
        {visible(scene.tags, within).map((tag) => (
          <TagShape key={`${tag.x} ${tag.y}`} tag={tag} selected={tag.value === highlight?.value} />
        ))}
      </g>
    </>
  );
}

/** A scene from too far away to read: one path for its wires, and one for the cards of each colour. */
export function Outline({ scene, paint, within }: Props) {
  const [open, closed] = [true, false].map((wanted) =>
    visible(scene.cards, within).filter((card) => Boolean(card.open) === wanted),
  ) as [Card[], Card[]];
  const boxes = (rects: Rect[]) =>
    rects.map(({ x, y, width, height }) => `M${x} ${y}h${width}v${height}h${-width}Z`).join("");
  return (
    <g class="outline">
      <path
        class="wire"
        d={
          visible(scene.wires, within)
            .map(({ path }) => path)
            .join("") + boxes(open)
        }
      />
      {[...Map.groupBy(closed, (card) => hueOf(card, paint))].map(([hue, cards]) => (
        <path key={hue} class={`cards ${hue}`} d={boxes(cards)} />
      ))}
    </g>
  );
}
