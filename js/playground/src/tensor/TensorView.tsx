import { Download } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { formatShape } from "../program/format.ts";
import { IconButton, Segments, Slider } from "../shell/controls.tsx";
import { saveArrays } from "../state/downloads.ts";
import { sizeOf } from "./elements.ts";
import { Grid } from "./Grid.tsx";
import { HeatMap } from "./HeatMap.tsx";
import { planeAt, planesOf, subscriptOf } from "./plane.ts";
import type { Summarized } from "./summary.ts";

/** A matrix of more elements than this is first shown as a heat map. */
const readableSize = 64;
type Look = "table" | "map";
const looks: [Look, string][] = [
  ["table", "Table"],
  ["map", "Heat map"],
];

function Plane({ tensor, plane, look }: { tensor: Summarized; plane: number; look: Look }) {
  const matrix = useMemo(() => planeAt(tensor, Math.min(plane, planesOf(tensor.shape).count - 1)), [tensor, plane]);
  if (sizeOf(tensor.shape) === 0) {
    return <p class="hint">empty</p>;
  }
  return look === "map" ? <HeatMap matrix={matrix} /> : <Grid matrix={matrix} />;
}

/** A tensor, one matrix at a time. Those of several ranks lie side by side. */
export function TensorView({ name, tensors, titled }: { name: string; tensors: Summarized[]; titled?: boolean }) {
  const { dtype, shape } = tensors[0] as Summarized;
  const { rows, columns, count } = planesOf(shape);
  const [chosenLook, setLook] = useState<Look>();
  const [chosenPlane, setPlane] = useState(0);
  const look = chosenLook ?? (rows * columns > readableSize ? "map" : "table");
  const plane = Math.max(Math.min(chosenPlane, count - 1), 0);
  return (
    <figure class="tensor" aria-label={name}>
      <figcaption>
        <span>
          {titled && <code>{name}</code>}
          <small>{`${dtype} ${formatShape(shape)}`}</small>
        </span>
        {rows * columns > 4 && <Segments label="Show as" choices={looks} value={look} onChange={setLook} />}
        <IconButton
          icon={Download}
          label={`Save ${name} as .npz`}
          onClick={() => saveArrays(name, [{ name, tensors }])}
        />
      </figcaption>
      {count > 1 && (
        <Slider label="Slice" text={subscriptOf(shape, plane)} count={count} value={plane} onChange={setPlane} />
      )}
      <div class="ranks">
        {tensors.map((tensor, rank) => (
          <div>
            {tensors.length > 1 && <h4>{`rank ${rank}`}</h4>}
            <Plane tensor={tensor} plane={plane} look={look} />
          </div>
        ))}
      </div>
    </figure>
  );
}
