import { wrap } from "comlink";
import { useMemo, useState } from "preact/hooks";
import type { Stage } from "../engine/recipe.ts";
import { useAwaited } from "../hooks.ts";
import { counterparts } from "../program/counterpart.ts";
import type { compose } from "./layout/compose.ts";
import type { Scene } from "./scene.ts";

const layOut = wrap<typeof compose>(new Worker("layout.js", { type: "module" }));
const openScenes = new WeakMap<Stage, Promise<Scene>>();

/** Returns a stage's scene with all its regions open. It is laid out once. */
export function openScene(stage: Stage): Promise<Scene> {
  const scene = openScenes.get(stage) ?? layOut(stage.ops, new Set());
  openScenes.set(stage, scene);
  return scene;
}

/** Lays a stage out in a worker. Until that is done, `laid` is the scene before, with the stage that it shows. */
export function useScene(stage: Stage) {
  const [closed, setClosed] = useState({ stage, ops: new Set<number>() });
  // An edit or a pass gives the ops other ids.
  const collapsed = useMemo(() => {
    const moved = closed.stage !== stage && closed.ops.size > 0 && counterparts(closed.stage, stage);
    return moved ? new Set([...closed.ops].flatMap((op) => moved.get(op)?.id ?? [])) : closed.ops;
  }, [stage, closed]);
  const { value: laid, failure } = useAwaited(
    async () => ({ stage, scene: await (collapsed.size > 0 ? layOut(stage.ops, collapsed) : openScene(stage)) }),
    [stage, collapsed],
  );
  const toggle = (op: number) => setClosed({ stage, ops: collapsed.symmetricDifference(new Set([op])) });
  return { laid, failure, toggle };
}
