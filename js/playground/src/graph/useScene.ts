import { wrap } from "comlink";
import { useState } from "preact/hooks";
import type { Stage } from "../engine/recipe.ts";
import { useAwaited } from "../hooks.ts";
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
  const [collapsed, setCollapsed] = useState(new Set<number>());
  const { value: laid, failure } = useAwaited(
    async () => ({ stage, scene: await (collapsed.size > 0 ? layOut(stage.ops, collapsed) : openScene(stage)) }),
    [stage, collapsed],
  );
  const toggle = (op: number) => setCollapsed((ops) => ops.symmetricDifference(new Set([op])));
  return { laid, failure, toggle };
}
