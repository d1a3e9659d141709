import { count, formatNumber, formatPercent } from "../program/format.ts";
import { Facts } from "../shell/controls.tsx";
import { sizeOf } from "./elements.ts";
import type { Summarized } from "./summary.ts";

const height = 100;
/** The least height of a bin that is not empty, so that outliers show. */
const sliver = 2;

/** A histogram, with the figures under it. */
export function Statistics({ tensor: { shape, summary } }: { tensor: Summarized }) {
  const { histogram, min, max, mean, deviation, zeros, notFinite } = summary;
  const tallest = Math.max(...histogram);
  if (tallest === 0) {
    return <p class="hint">{notFinite > 0 ? "No element is finite." : "It has no elements."}</p>;
  }
  const step = (max - min) / histogram.length;
  const facts: [string, string][] = [
    ["mean", formatNumber(mean)],
    ["deviation", formatNumber(deviation)],
    ["zeros", formatPercent(zeros / sizeOf(shape))],
    ["elements", sizeOf(shape).toLocaleString("en")],
  ];
  return (
    <>
      <figure class="histogram">
        <svg viewBox={`0 0 ${histogram.length} ${height}`} preserveAspectRatio="none" role="img" aria-label="Histogram">
          {histogram.map((n, bin) => {
            const length = n && Math.max((height * n) / tallest, sliver);
            return (
              <rect x={bin} y={height - length} width={0.8} height={length}>
                <title>{`${count(n, "element")} from ${formatNumber(min + bin * step)}`}</title>
              </rect>
            );
          })}
        </svg>
        <figcaption>
          <span>{`min ${formatNumber(min)}`}</span>
          <span>{`max ${formatNumber(max)}`}</span>
        </figcaption>
      </figure>
      <Facts facts={notFinite > 0 ? [...facts, ["not finite", String(notFinite)]] : facts} />
    </>
  );
}
