// Runs a model, or an OCR pipeline, on image files.
import type { Answer, Picture } from "paddle-pir";

/** An answer, with the size of the image to which its coordinates refer. */
export interface Seen extends Answer {
  width: number;
  height: number;
}

/** What came of one image. */
export interface Finding {
  image: File;
  seen?: Seen;
  failure?: { message: string };
}

async function decode(file: File): Promise<Picture> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is no image that this browser can read`);
  });
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d") as OffscreenCanvasRenderingContext2D;
  canvas.drawImage(bitmap, 0, 0);
  return canvas.getImageData(0, 0, bitmap.width, bitmap.height);
}

/** Reports the answer for each image as soon as it is there. One that fails does not stop the others. */
export async function answerEach(
  images: File[],
  answer: (pixels: Picture) => Answer,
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
