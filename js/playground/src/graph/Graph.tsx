import { ImageDown, Maximize, Minus, Plus } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Stage } from "../engine/recipe.ts";
import { save } from "../files/save.ts";
import { IconButton, Message } from "../shell/controls.tsx";
import { fileName } from "../state/downloads.ts";
import { indexOf, type Project, type Selection } from "../state/project.ts";
import { Camera } from "./camera.ts";
import type { Highlight } from "./Drawing.tsx";
import { toSVG } from "./export.tsx";
import { directions, neighbour } from "./navigate.ts";
import { isMarked, type Paint } from "./paint.ts";
import { cardOf, type Rect, type Scene } from "./scene.ts";
import { useScene } from "./useScene.ts";
import { Viewport } from "./Viewport.tsx";

interface Props {
  project: Project;
  stage: Stage;
  paint: Paint;
  label?: string;
}

const zoomStep = 1.3;
const panStep = 80;

function highlightOf(stage: Stage, { op, value }: Selection): Highlight {
  if (value) {
    return { value, wires: new Set([value]) };
  }
  const { operands = [], results = [] } = indexOf(stage).ops[op] ?? {};
  return { op, wires: new Set([...operands.filter((label) => label !== null), ...results.map(({ label }) => label)]) };
}

/** A row or a tag may be drawn in several places, so one that was clicked is not looked for. */
function targetOf(scene: Scene, { op, value, from }: Selection): Rect | undefined {
  if (from === "graph") {
    return value ? undefined : scene.cards.find((card) => card.op === op);
  }
  return scene.tags.find((tag) => tag.value === value) ?? cardOf(scene, op);
}

/** Starts at the first change or the first input, and follows the selection. After an edit it stays where it is. */
function useCamera(laid: { stage: Stage; scene: Scene } | undefined, paint: Paint, selection?: Selection): Camera {
  const camera = useMemo(() => new Camera(), []);
  const begun = useRef<string>("");
  const size = camera.window.value;
  useLayoutEffect(() => {
    if (!laid || size.width === 0) {
      return;
    }
    const { scene, stage } = laid;
    const subject = `${stage.depth} ${stage.recipe.passes}`;
    camera.scene = scene;
    if (begun.current === subject) {
      camera.pan(0, 0);
    } else {
      const topmost = scene.cards.toSorted((a, b) => a.y - b.y);
      const input = topmost.find(({ family }) => family === "port");
      camera.begin(topmost.find((card) => isMarked(card, paint)) ?? input ?? topmost[0]);
    }
    begun.current = subject;
  }, [laid, size]);
  useEffect(() => {
    const target = laid && selection && targetOf(laid.scene, selection);
    if (target && size.width > 0) {
      camera.reveal(target);
    }
  }, [laid, selection, size]);
  return camera;
}

/** Returns a function that keeps the corner of an op's card where it is in the window, through the next layout. */
function useAnchor(camera: Camera, scene: Scene | undefined): (op: number) => void {
  const held = useRef<{ op: number; x: number; y: number } | undefined>(undefined);
  useLayoutEffect(() => {
    const before = held.current;
    const after = scene && before && cardOf(scene, before.op);
    held.current = undefined;
    if (before && after) {
      const { x, y } = camera.project(after);
      camera.pan(before.x - x, before.y - y);
    }
  }, [scene]);
  return (op) => {
    const card = scene && cardOf(scene, op);
    held.current = card && { op: card.op, ...camera.project(card) };
  };
}

/** One stage's graph, with its camera and its tools. */
export function Graph({ project, stage, paint, label = "Graph" }: Props) {
  const { laid, failure, toggle: toggleRegions } = useScene(stage);
  const current = laid?.stage === stage;
  const selection = current && project.selection.value?.depth === stage.depth ? project.selection.value : undefined;
  const camera = useCamera(laid, paint, selection);
  const hold = useAnchor(camera, laid?.scene);
  // A large model is first drawn without its formulas, which then widen the scene.
  useEffect(() => {
    if (laid && !laid.stage.constraints) {
      hold(laid.scene.cards.find(({ family }) => family === "port")?.op ?? 0);
      void project.refresh();
    }
  }, [laid]);
  const toggle = (op: number) => {
    hold(op);
    toggleRegions(op);
  };
  const select = (op: number | undefined, value?: string) => {
    project.selection.value = op === undefined ? undefined : { depth: stage.depth, op, value, from: "graph" };
  };

  const onTap = (target: Element) => {
    const { op, value, toggle: toggled } = target.closest<SVGElement>("[data-op], [data-toggle]")?.dataset ?? {};
    if (toggled) {
      toggle(Number(toggled));
    } else {
      select(op ? Number(op) : undefined, value);
    }
  };

  const step = (scene: Scene, [dx, dy]: [number, number], pans: boolean) => {
    const card = selection && cardOf(scene, selection.op);
    if (pans) {
      camera.pan(-dx * panStep, -dy * panStep);
    } else {
      select((card ? (neighbour(scene, card, [dx, dy]) ?? card) : scene.cards[0])?.op);
    }
  };
  const keys = new Map([
    ["+", () => camera.zoom(zoomStep)],
    ["=", () => camera.zoom(zoomStep)],
    ["-", () => camera.zoom(1 / zoomStep)],
    ["0", () => camera.fit()],
    ["Enter", () => selection && toggle(selection.op)],
  ]);
  const onKeyDown = (event: KeyboardEvent) => {
    const direction = directions.get(event.key);
    const action = direction && laid ? () => step(laid.scene, direction, event.shiftKey) : keys.get(event.key);
    if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action();
    }
  };

  return (
    <div class="graph">
      <Viewport
        label={label}
        camera={camera}
        scene={laid?.scene}
        paint={current ? paint : {}}
        highlight={selection && highlightOf(stage, selection)}
        onTap={onTap}
        onKeyDown={onKeyDown}
      />
      {failure && <Message failure={failure} />}
      <div class="graph-tools">
        <IconButton icon={Plus} label="Zoom in" hint="+" onClick={() => camera.zoom(zoomStep)} />
        <IconButton icon={Minus} label="Zoom out" hint="−" onClick={() => camera.zoom(1 / zoomStep)} />
        <IconButton icon={Maximize} label="Fit" hint="0" onClick={() => camera.fit()} />
        <IconButton
          icon={ImageDown}
          label="Export SVG"
          onClick={() => laid && save(toSVG(laid.scene, paint, fileName(project.name, ".svg")))}
        />
      </div>
    </div>
  );
}
