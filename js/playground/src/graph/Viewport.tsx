import { useSignalEffect } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Camera } from "./camera.ts";
import { Drawing, type Highlight, Outline } from "./Drawing.tsx";
import { attachGestures } from "./gestures.ts";
import type { Paint } from "./paint.ts";
import type { Scene } from "./scene.ts";

interface Props {
  label: string;
  camera: Camera;
  scene?: Scene;
  paint: Paint;
  highlight?: Highlight;
  onTap(target: Element): void;
  onKeyDown(event: KeyboardEvent): void;
}

/** Below this scale, text is left out. */
const detailScale = 0.35;

/** A window on a scene. Panning only moves a layer, which the browser need not draw again. */
export function Viewport({ label, camera, onTap, onKeyDown, scene, ...drawn }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const layer = useRef<HTMLDivElement>(null);
  const tap = useRef(onTap);
  tap.current = onTap;

  useLayoutEffect(() => {
    const element = frame.current as HTMLDivElement;
    const observer = new ResizeObserver(() => {
      if (element.clientWidth > 0) {
        camera.resize({ width: element.clientWidth, height: element.clientHeight });
      }
    });
    observer.observe(element);
    const detach = attachGestures(element, camera, (target) => tap.current(target));
    return () => {
      observer.disconnect();
      detach();
    };
  }, [camera]);

  useSignalEffect(() => {
    (layer.current as HTMLDivElement).style.transform = camera.translation.value;
  });

  const scale = camera.scale.value;
  const Shown = scale < detailScale ? Outline : Drawing;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: an application handles its own keys
    <div class="viewport" ref={frame} role="application" aria-label={label} tabIndex={0} onKeyDown={onKeyDown}>
      <div ref={layer}>
        {scene && (
          <svg class="scene" width={1} height={1} role="img" aria-label={label}>
            <g transform={`scale(${scale})`}>
              <Shown scene={scene} within={camera.drawn.value} {...drawn} />
            </g>
          </svg>
        )}
      </div>
    </div>
  );
}
