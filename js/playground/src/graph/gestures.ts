import type { Camera } from "./camera.ts";

/** A press that moves fewer pixels than this is a click. */
const clickSlack = 5;
const wheelZoomRate = 0.01;
const maxWheelZoom = 25;
const wheelLineHeight = 20;

/** Pans by dragging and scrolling, and zooms by pinching, or by scrolling with Ctrl. Returns what undoes that. */
export function attachGestures(element: HTMLElement, camera: Camera, onTap: (target: Element) => void): () => void {
  const pointers = new Map<number, DOMPoint>();
  let press: { target: Element; travel: number } | undefined;
  const pointOf = ({ clientX, clientY }: MouseEvent) => {
    const { left, top } = element.getBoundingClientRect();
    return new DOMPoint(clientX - left, clientY - top);
  };
  const distance = (a: DOMPoint, b: DOMPoint) => Math.hypot(a.x - b.x, a.y - b.y);

  const onDown = (event: PointerEvent) => {
    if (event.button <= 1) {
      press = pointers.size === 0 ? { target: event.target as Element, travel: 0 } : undefined;
      pointers.set(event.pointerId, pointOf(event));
      element.setPointerCapture(event.pointerId);
    }
  };
  const onMove = (event: PointerEvent) => {
    const from = pointers.get(event.pointerId);
    if (!from) {
      return;
    }
    const to = pointOf(event);
    const other = [...pointers.values()].find((point) => point !== from);
    pointers.set(event.pointerId, to);
    if (other) {
      const between = { x: (from.x + other.x) / 2, y: (from.y + other.y) / 2 };
      camera.zoom(distance(to, other) / Math.max(distance(from, other), 1), between);
    }
    camera.pan((to.x - from.x) / pointers.size, (to.y - from.y) / pointers.size);
    press &&= { ...press, travel: press.travel + distance(from, to) };
  };
  const onUp = (event: PointerEvent) => {
    if (pointers.delete(event.pointerId) && event.type === "pointerup" && press && press.travel < clickSlack) {
      onTap(press.target);
    }
  };
  const onWheel = (event: WheelEvent) => {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : wheelLineHeight;
    if (event.ctrlKey || event.metaKey) {
      const amount = Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY * unit), maxWheelZoom);
      camera.zoom(Math.exp(-amount * wheelZoomRate), pointOf(event));
    } else {
      camera.pan(-event.deltaX * unit, -event.deltaY * unit);
    }
  };

  const detach = new AbortController();
  const options = { signal: detach.signal, passive: false };
  element.addEventListener("pointerdown", onDown, options);
  element.addEventListener("pointermove", onMove, options);
  element.addEventListener("pointerup", onUp, options);
  element.addEventListener("pointercancel", onUp, options);
  element.addEventListener("wheel", onWheel, options);
  return () => detach.abort();
}
