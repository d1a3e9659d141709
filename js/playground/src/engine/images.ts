// Runs a model, or an OCR pipeline, on image files.
import type { Answer, ImageFile, ParsedPage, Picture } from "paddle-pir";

/** An answer, with the size of the image to which its coordinates refer. */
export interface Seen extends Answer, Partial<ParsedPage> {
  width: number;
  height: number;
}

/** What came of one image. */
export interface Finding {
  image: File;
  seen?: Seen;
  failure?: { message: string };
}

const maxPages = 1000;
const maxStretch = 4;

async function decode(file: File): Promise<Picture> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is no image that this browser can read`);
  });
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d") as OffscreenCanvasRenderingContext2D;
  canvas.drawImage(bitmap, 0, 0);
  return canvas.getImageData(0, 0, bitmap.width, bitmap.height);
}

/** Returns each page of a file that browsers cannot show as a PNG. A fax's pixels are made square. */
export async function pagesAsPNG(file: ImageFile, name: string): Promise<File[]> {
  if (file.length > maxPages) {
    throw new Error(`it has ${file.length} pages, want at most ${maxPages}`);
  }
  const pages: File[] = [];
  for (let number = 1; number <= file.length; number++) {
    const { width, height, data, dpi } = file.page(number);
    const [across, down] = dpi.map((own) => Math.min(Math.max(...dpi) / own || 1, maxStretch)) as [number, number];
    const canvas = new OffscreenCanvas(Math.round(width * across), Math.round(height * down));
    const bitmap = await createImageBitmap(new ImageData(new Uint8ClampedArray(data), width, height));
    canvas.getContext("2d")?.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
    pages.push(new File([await canvas.convertToBlob()], file.length > 1 ? `${name}, page ${number}` : name));
  }
  return pages;
}

/** Reports the answer for each image as soon as it is there. One that fails does not stop the others. */
export async function answerEach(
  images: File[],
  answer: (pixels: Picture) => Answer & Partial<ParsedPage>,
  report: (finding: Finding) => unknown,
): Promise<void> {
  for (const image of images) {
    try {
      const pixels = await decode(image);
      await report({ image, seen: { ...answer(pixels), width: pixels.width, height: pixels.height } });
    } catch (error) {
      if (images.length === 1 || (error as { code?: string }).code === "crashed") {
        throw error;
      }
      await report({ image, failure: { message: (error as Error).message } });
    }
  }
}
