import type { Tensor } from "paddle-pir";
import { formatNumber } from "../program/format.ts";
import { isComplex, isIntegral, numbersOf } from "./elements.ts";

const [maxRows, maxCells] = [64, 2048];

function writerOf(matrix: Tensor): (i: number) => string {
  const { dtype, data } = matrix;
  if (isIntegral(dtype)) {
    return (i) => String(dtype === "bool" ? data[i] !== 0 : data[i]);
  }
  if (isComplex(dtype)) {
    const part = (i: number) => formatNumber(data[i] as number);
    return (i) => `${part(2 * i)}+${part(2 * i + 1)}i`.replace("+-", "-");
  }
  const values = numbersOf(matrix);
  return (i) => formatNumber(values[i] as number);
}

/** A matrix as a table, or the corner of a large one. */
export function Grid({ matrix }: { matrix: Tensor }) {
  const [rows = 1, columns = 1] = matrix.shape;
  const write = writerOf(matrix);
  const maxColumns = Math.floor(maxCells / Math.min(rows, maxRows));
  return (
    <div class="grid">
      <table>
        {Array.from({ length: Math.min(rows, maxRows) }, (_, row) => (
          <tr>
            {Array.from({ length: Math.min(columns, maxColumns) }, (_, column) => (
              <td>{write(row * columns + column)}</td>
            ))}
            {columns > maxColumns && <th>…</th>}
          </tr>
        ))}
        {rows > maxRows && (
          <tr>
            <th>⋮</th>
          </tr>
        )}
      </table>
    </div>
  );
}
