// How an answer is drawn over its image, on the page and in a PNG file.
import type { Seen } from "../engine/images.ts";
import { type Painter, paint, type RGBA } from "../tensor/Bitmap.tsx";

type Mask = NonNullable<Seen["mask"]>;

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
/** Paragraphs have the first colour, and these the next. */
const colouredRoles = ["heading", "table", "figure", "formula", "caption"];
const maskAlpha = 140;
const clear: RGBA = [0, 0, 0, 0];

const channelsOf = (id: number) => colours[Math.abs(id) % colours.length] as [number, number, number];

/** Returns the colour of a class. */
export const colourOf = (id: number) => `rgb(${channelsOf(id)})`;

/** Returns the outline and the class of each thing found: blocks, lines, then objects. */
export function outlinesOf({
  task,
  lines = [],
  objects = [],
  blocks = [],
}: Seen): { corners: number[][]; id: number }[] {
  return [
    ...blocks.map(({ box, role }) => ({ corners: box, id: colouredRoles.indexOf(role) + 1 })),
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

export function maskColours({ width, data }: Mask): Painter {
  return (x, y) => {
    const id = data[y * width + x];
    return id ? [...channelsOf(id), maskAlpha] : clear;
  };
}

function canvasOf(width: number, height: number): OffscreenCanvasRenderingContext2D {
  return new OffscreenCanvas(width, height).getContext("2d") as OffscreenCanvasRenderingContext2D;
}

/** Returns a PNG of an image at its own size, under its boxes or its mask. */
export async function drawAnswer(image: File, seen: Seen): Promise<Blob> {
  const { width, height, mask } = seen;
  const context = canvasOf(width, height);
  context.drawImage(await createImageBitmap(image), 0, 0);
  if (mask) {
    context.drawImage(await createImageBitmap(paint(mask.width, mask.height, maskColours(mask))), 0, 0, width, height);
  }
  context.lineWidth = Math.max(2, Math.max(width, height) / 600);
  for (const { corners, id } of outlinesOf(seen)) {
    context.strokeStyle = colourOf(id);
    context.stroke(new Path2D(`M${corners.join("L")}Z`));
  }
  return context.canvas.convertToBlob();
}

/** Returns a PNG in which each pixel's grey level is its class. */
export function drawMask({ width, height, data }: Mask): Promise<Blob> {
  const grey: Painter = (x, y) => {
    const id = data[y * width + x] as number;
    return [id, id, id, 255];
  };
  const context = canvasOf(width, height);
  context.putImageData(paint(width, height, grey), 0, 0);
  return context.canvas.convertToBlob();
}
