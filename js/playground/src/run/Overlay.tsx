import type { Seen } from "../engine/images.ts";
import { useObjectURL } from "../hooks.ts";
import { Bitmap } from "../tensor/Bitmap.tsx";
import { colourOf, maskColours, outlinesOf } from "./drawing.ts";
import type { Marking } from "./marking.ts";

/** An image under its boxes or its mask. */
export function Overlay({ file, seen, marking }: { file: File; seen: Seen; marking: Marking }) {
  const { mask, width, height } = seen;
  return (
    <div class="overlay">
      <img src={useObjectURL(file)} width={width} height={height} alt={file.name} />
      {mask && (
        <Bitmap label="Mask" width={mask.width} height={mask.height} source={mask} colourAt={maskColours(mask)} />
      )}
      <svg viewBox={`0 0 ${width} ${height}`} preserveAspectRatio="none" role="img" aria-label="Boxes">
        {outlinesOf(seen).map(({ corners, id }, i) => (
          <polygon points={corners.join(" ")} style={{ color: colourOf(id) }} {...marking.box(i)} />
        ))}
      </svg>
    </div>
  );
}
