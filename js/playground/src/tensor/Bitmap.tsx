import { useLayoutEffect, useRef } from "preact/hooks";

export type RGBA = [red: number, green: number, blue: number, alpha: number];

interface Props {
  label: string;
  width: number;
  height: number;
  /** The picture is drawn again when this changes. */
  source: unknown;
  colourAt(x: number, y: number): RGBA;
}

/** A canvas, painted pixel by pixel. */
export function Bitmap({ label, width, height, source, colourAt }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const image = new ImageData(width, height);
    for (let i = 0; i < width * height; i++) {
      image.data.set(colourAt(i % width, Math.floor(i / width)), 4 * i);
    }
    canvas.current?.getContext("2d")?.putImageData(image, 0, 0);
  }, [source]);
  return <canvas ref={canvas} width={width} height={height} role="img" aria-label={label} />;
}
