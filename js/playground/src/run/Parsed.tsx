import type { Block } from "paddle-pir";
import type { Seen } from "../engine/images.ts";
import { useObjectURL } from "../hooks.ts";
import { useMarking } from "./marking.ts";
import { Overlay } from "./Overlay.tsx";

function Table({ rows, cells }: NonNullable<Block["table"]>) {
  const byRow = Map.groupBy(cells, ({ row }) => row);
  return (
    <table>
      {Array.from({ length: rows }, (_, row) => (
        <tr>
          {byRow.get(row)?.map((cell) => (
            <td rowSpan={cell.row_span} colSpan={cell.column_span}>
              {cell.text}
            </td>
          ))}
        </tr>
      ))}
    </table>
  );
}

/** The part of the page that a block covers. */
function Crop({ block: { box, role }, url, seen }: { block: Block; url?: string; seen: Seen }) {
  const [xs, ys] = [box.map(([x]) => x), box.map(([, y]) => y)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const [width, height] = [Math.max(...xs) - left, Math.max(...ys) - top];
  return (
    <svg
      viewBox={`${left} ${top} ${width} ${height}`}
      width={`${(100 * width) / seen.width}%`}
      role="img"
      aria-label={role}
    >
      <image href={url} width={seen.width} height={seen.height} />
    </svg>
  );
}

/** A page beside the document that was made of it. */
export function Parsed({ image, seen }: { image: File; seen: Seen }) {
  const [marking, url, { blocks = [] }] = [useMarking(), useObjectURL(image), seen];
  return (
    <div class="parsed linked">
      <div class="page">
        <Overlay file={image} seen={seen} marking={marking} />
      </div>
      <ol aria-label="Document">
        {blocks.map((block, i) => (
          <li data-role={block.role} style={{ "--level": block.level ?? 1 }} {...marking.item(i)}>
            <small>{block.role.replace("-", " ")}</small>
            {(block.role === "figure" || block.role === "formula") && <Crop block={block} url={url} seen={seen} />}
            {block.table ? <Table {...block.table} /> : <p dir="auto">{block.text}</p>}
          </li>
        ))}
        {blocks.length === 0 && <li class="hint">Nothing was found.</li>}
      </ol>
    </div>
  );
}
