import { wrap } from "comlink";
import { useState } from "preact/hooks";
import type { Stage } from "../engine/recipe.ts";
import { useAwaited } from "../hooks.ts";
import type { compose } from "./layout/compose.ts";

const layOut = wrap<typeof compose>(new Worker("layout.js", { type: "module" }));

/** Lays a stage out in a worker. Until that is done, `laid` is the scene before, with the stage that it shows. */
export function useScene(stage: Stage) {
  const [collapsed, setCollapsed] = useState(new Set<number>());
  const { value: laid, failure } = useAwaited(
    async () => ({ stage, scene: await layOut(stage.ops, collapsed) }),
    [stage, collapsed],
  );
  const toggle = (op: number) => setCollapsed((ops) => ops.symmetricDifference(new Set([op])));
  return { laid, failure, toggle };
}
