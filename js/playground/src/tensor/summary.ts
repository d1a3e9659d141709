import type { Tensor } from "paddle-pir";
import { numbersOf } from "./elements.ts";

/** Statistics of the finite elements of a tensor. */
export interface Summary {
  min: number;
  max: number;
  mean: number;
  deviation: number;
  zeros: number;
  notFinite: number;
  /** How many elements fall in each of some equal steps from `min` to `max`. */
  histogram: number[];
}

/** A tensor as the page gets it. */
export interface Summarized extends Tensor {
  summary: Summary;
}

const bins = 48;

function forEachFinite(values: ArrayLike<number>, visit: (value: number) => void): void {
  for (let i = 0; i < values.length; i++) {
    if (Number.isFinite(values[i])) {
      visit(values[i] as number);
    }
  }
}

export function summarize(tensor: Tensor): Summarized {
  const values = numbersOf(tensor);
  let [min, max, sum, finite, zeros, squares] = [Infinity, -Infinity, 0, 0, 0, 0];
  forEachFinite(values, (value) => {
    min = Math.min(min, value);
    max = Math.max(max, value);
    sum += value;
    finite++;
    zeros += Number(value === 0);
  });
  const mean = sum / finite;
  const histogram = new Array<number>(bins).fill(0);
  forEachFinite(values, (value) => {
    const bin = max > min ? Math.min(Math.floor((bins * (value - min)) / (max - min)), bins - 1) : bins / 2;
    histogram[bin] = (histogram[bin] as number) + 1;
    squares += (value - mean) ** 2;
  });
  const deviation = Math.sqrt(squares / finite);
  return { ...tensor, summary: { min, max, mean, deviation, zeros, notFinite: values.length - finite, histogram } };
}
