// What the whole page listens for: keys, drops and its address.
import { signal } from "@preact/signals";
import { dropped } from "../files/gather.ts";
import { openAddress, openFiles, runShown } from "../state/actions.ts";
import { current } from "../state/workspace.ts";

/** Whether files are being dragged over the page. */
export const dragging = signal(false);

function deselect(): void {
  const selection = current.peek()?.selection;
  if (selection) {
    selection.value = undefined;
  }
}

const keys = new Map([
  ["/", () => document.querySelector<HTMLInputElement>("#search")?.select()],
  ["[", () => current.peek()?.step(-1)],
  ["]", () => current.peek()?.step(1)],
  ["Escape", deselect],
]);

function actionFor({ key, ctrlKey, metaKey, target, defaultPrevented }: KeyboardEvent): (() => unknown) | undefined {
  if (ctrlKey || metaKey) {
    return key === "Enter" ? runShown : undefined;
  }
  const typing = (target as Element).closest("input, select, .editor");
  return defaultPrevented || (typing && key !== "Escape") ? undefined : keys.get(key);
}

function onKeyDown(event: KeyboardEvent): void {
  const action = actionFor(event);
  if (action) {
    action();
    if (event.key !== "Escape") {
      event.preventDefault();
    }
  }
}

function onDrag(event: DragEvent): void {
  if (!event.dataTransfer?.types.includes("Files")) {
    return;
  }
  event.preventDefault();
  event.stopPropagation(); // the editor would insert the file
  dragging.value = event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null);
  if (event.type === "drop") {
    void openFiles(dropped(event.dataTransfer));
  }
}

export function listen(): void {
  addEventListener("keydown", onKeyDown);
  addEventListener("hashchange", openAddress);
  for (const type of ["dragover", "dragleave", "drop"] as const) {
    addEventListener(type, onDrag, { capture: true });
  }
}
