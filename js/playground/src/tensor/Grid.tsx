import type { Tensor } from "paddle-pir";
import { useMemo, useState } from "preact/hooks";
import { writerOf } from "./write.ts";

/** In pixels, as tensor.css has them. */
const [rowHeight, maxHeight, advance, cellPadding] = [19, 240, 7.1, 12];
/** Browsers have a limit to an element's size. Past this, a pixel of scrolling passes several of the table. */
const maxExtent = 8e6;
/** How many rows and columns are drawn beyond each edge of the window. */
const overscan = 8;
/** A vector whose row would be wider than this is shown as a column. */
const maxVectorWidth = 260;
const sampled = 2048;

interface Span {
  /** The size of all that is scrolled. */
  extent: number;
  /** The indices that are drawn, and where the first of them lies. */
  indices: number[];
  start: number;
}

/** Chooses what to draw of `count` cells along one axis, after a header, for a window that has been scrolled. */
function spanOf(count: number, cell: number, header: number, window: number, scrolled: number, range: number): Span {
  const whole = header + count * cell;
  const extent = Math.min(whole, maxExtent);
  const skipped = range > 0 ? (whole - extent) * Math.min(scrolled / range, 1) : 0;
  const first = Math.max(Math.min(Math.floor((scrolled + skipped) / cell), count) - overscan, 0);
  const length = Math.min(Math.ceil(window / cell) + 2 * overscan, count - first);
  return { extent, indices: Array.from({ length }, (_, i) => first + i), start: first * cell - skipped };
}

const widthOf = (characters: number) => Math.ceil(characters * advance) + cellPadding;

/** A matrix as a table with indices. Only the cells near the window are drawn. */
export function Grid({ matrix }: { matrix: Tensor }) {
  const [scroll, setScroll] = useState({ left: 0, top: 0, across: 0, down: 0 });
  const write = useMemo(() => writerOf(matrix), [matrix]);
  const [height = 1, width = 1] = matrix.shape;
  const size = height * width;
  const cellWidth = useMemo(() => {
    const lengths = Array.from({ length: Math.min(size, sampled) }, (_, i) => write(i).length);
    // A value further on may have any number of digits.
    const longest = size > sampled ? Math.min(3 * (matrix.data.byteLength / size) + 5, 49) : 0;
    return widthOf(Math.max(...lengths, longest, height > 1 ? String(width - 1).length : 1));
  }, [matrix]);
  const [rows, columns] = height === 1 && width * cellWidth > maxVectorWidth ? [width, 1] : [height, width];
  const [headerWidth, headerHeight] = [rows > 1 ? widthOf(String(rows - 1).length) : 0, columns > 1 ? rowHeight : 0];
  const x = spanOf(columns, cellWidth, headerWidth, innerWidth, scroll.left, scroll.across);
  const y = spanOf(rows, rowHeight, headerHeight, maxHeight, scroll.top, scroll.down);
  return (
    <div
      class="grid"
      onScroll={({ currentTarget: at }) =>
        setScroll({
          left: at.scrollLeft,
          top: at.scrollTop,
          across: at.scrollWidth - at.clientWidth,
          down: at.scrollHeight - at.clientHeight,
        })
      }
    >
      <div style={{ width: `${x.extent}px`, height: `${y.extent}px`, "--cell": `${cellWidth}px` }}>
        <table style={{ left: `${x.start}px`, top: `${y.start}px`, "--header": `${headerWidth}px` }}>
          {columns > 1 && (
            <thead>
              <tr>
                {rows > 1 && <th class="index" />}
                {x.indices.map((column) => (
                  <th scope="col">{column}</th>
                ))}
              </tr>
            </thead>
          )}
          <tbody>
            {y.indices.map((row) => (
              <tr>
                {rows > 1 && (
                  <th class="index" scope="row">
                    {row}
                  </th>
                )}
                {x.indices.map((column) => (
                  <td>{write(row * columns + column)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </div>
  );
}
