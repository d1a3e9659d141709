import { useLayoutEffect, useRef } from "preact/hooks";

export type RGBA = [red: number, green: number, blue: number, alpha: number];
export type Painter = (x: number, y: number) => RGBA;

export function paint(width: number, height: number, colourAt: Painter): ImageData {
  const image = new ImageData(width, height);
  for (let i = 0; i < width * height; i++) {
    image.data.set(colourAt(i % width, Math.floor(i / width)), 4 * i);
  }
  return image;
}

interface Props {
  label: string;
  width: number;
  height: number;
  /** The image is drawn again when this changes. */
  source: unknown;
  colourAt: Painter;
}

/** A canvas, painted pixel by pixel. */
export function Bitmap({ label, width, height, source, colourAt }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    canvas.current?.getContext("2d")?.putImageData(paint(width, height, colourAt), 0, 0);
  }, [source]);
  return <canvas ref={canvas} width={width} height={height} role="img" aria-label={label} />;
}
