import type { Tensor } from "paddle-pir";
import { useEffect, useMemo, useState } from "preact/hooks";
import { formatNumber } from "../program/format.ts";
import { Bitmap, type RGBA } from "./Bitmap.tsx";
import { numbersOf } from "./elements.ts";
import { summarize } from "./summary.ts";
import { writerOf } from "./write.ts";

/** From night blue through plum to yellow: brighter is greater, also in grey. */
const stops = [
  [16, 14, 58],
  [94, 32, 130],
  [194, 58, 112],
  [247, 138, 74],
  [252, 240, 160],
];
const gradient = `linear-gradient(90deg, ${stops.map((stop) => `rgb(${stop})`)})`;
const notFinite: RGBA = [0, 220, 220, 255];
const maxSide = 640;

const palette = Array.from({ length: 256 }, (_, level) => {
  const place = (level / 256) * (stops.length - 1);
  const [low = [], high = []] = stops.slice(Math.floor(place));
  return [...low.map((channel, i) => channel + ((high[i] as number) - channel) * (place % 1)), 255] as RGBA;
});

/** A matrix as colours. Where a pixel covers several elements it shows the greatest, so that no peak is lost. */
export function HeatMap({ matrix }: { matrix: Tensor }) {
  const [rows = 1, columns = 1] = matrix.shape;
  const values = useMemo(() => numbersOf(matrix), [matrix]);
  const { min, max } = useMemo(() => summarize(matrix).summary, [matrix]);
  const write = useMemo(() => writerOf(matrix), [matrix]);
  const [pointed, setPointed] = useState("");
  useEffect(() => setPointed(""), [matrix]);
  const [across, down] = [Math.ceil(columns / maxSide), Math.ceil(rows / maxSide)];

  const colourAt = (x: number, y: number) => {
    let peak = -Infinity;
    for (let row = y * down; row < Math.min((y + 1) * down, rows); row++) {
      for (let column = x * across; column < Math.min((x + 1) * across, columns); column++) {
        peak = Math.max(peak, values[row * columns + column] as number);
      }
    }
    return palette[Math.round((255 * (peak - min)) / (max - min || 1))] ?? notFinite;
  };
  const point = (event: PointerEvent & { currentTarget: HTMLElement }) => {
    const { clientWidth, clientHeight } = event.currentTarget;
    const [row, column] = [
      Math.floor((event.offsetY / clientHeight) * rows),
      Math.floor((event.offsetX / clientWidth) * columns),
    ];
    const inside = row >= 0 && row < rows && column >= 0 && column < columns;
    setPointed(inside ? `[${row}, ${column}] = ${write(row * columns + column)}` : "");
  };

  return (
    <figure class="heat-map">
      <div
        style={{ aspectRatio: Math.min(Math.max(columns / rows, 1.3), 8) }}
        onPointerMove={point}
        onPointerDown={point}
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && setPointed("")}
      >
        <Bitmap
          label="Heat map"
          width={Math.ceil(columns / across)}
          height={Math.ceil(rows / down)}
          source={matrix}
          colourAt={colourAt}
        />
      </div>
      <figcaption>
        {formatNumber(min)}
        <i style={{ background: gradient }} />
        {formatNumber(max)}
        <span>{pointed}</span>
      </figcaption>
    </figure>
  );
}
