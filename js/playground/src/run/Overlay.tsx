import type { Seen } from "../engine/engine.ts";
import { useObjectURL } from "../hooks.ts";
import { Bitmap, type RGBA } from "../tensor/Bitmap.tsx";

const colours: [number, number, number][] = [
  [61, 110, 255],
  [255, 72, 110],
  [16, 185, 129],
  [245, 158, 11],
  [168, 85, 247],
  [6, 182, 212],
  [236, 72, 200],
  [132, 204, 22],
];
const maskAlpha = 140;
const clear: RGBA = [0, 0, 0, 0];

const channelsOf = (id: number) => colours[Math.abs(id) % colours.length] as [number, number, number];

/** Returns the colour of a class. */
export const colourOf = (id: number) => `rgb(${channelsOf(id)})`;

/** Returns the outline and the class of each thing found: lines, then objects. */
function outlinesOf({ task, lines = [], objects = [] }: Seen): { corners: number[][]; id: number }[] {
  return [
    ...(task === "read-text" ? [] : lines).map(({ box }) => ({ corners: box, id: 0 })),
    ...objects.map(({ id, box: [left, top, right, bottom] }) => ({
      corners: [
        [left, top],
        [right, top],
        [right, bottom],
        [left, bottom],
      ],
      id,
    })),
  ];
}

/** A picture under its boxes or its mask. */
export function Overlay({ file, seen, pointed }: { file: File; seen: Seen; pointed?: number }) {
  const { mask, width, height } = seen;
  const colourAt = (x: number, y: number): RGBA => {
    const id = mask?.data[y * mask.width + x];
    return id ? [...channelsOf(id), maskAlpha] : clear;
  };
  return (
    <div class="overlay">
      <img src={useObjectURL(file)} width={width} height={height} alt={file.name} />
      {mask && <Bitmap label="Mask" width={mask.width} height={mask.height} source={mask} colourAt={colourAt} />}
      <svg viewBox={`0 0 ${width} ${height}`} preserveAspectRatio="none" role="img" aria-label="Boxes">
        {outlinesOf(seen).map(({ corners, id }, i) => (
          <polygon class={i === pointed ? "pointed" : ""} points={corners.join(" ")} style={{ color: colourOf(id) }} />
        ))}
      </svg>
    </div>
  );
}
