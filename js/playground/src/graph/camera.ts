import { computed, signal } from "@preact/signals";
import { centreOf, type Rect } from "./scene.ts";

export interface Size {
  width: number;
  height: number;
}

const maxScale = 3;
/** The least scale at which text can be read. */
const readableScale = 0.8;
/** The least scale that is accepted to show a short scene's whole width. */
const narrowScale = 0.65;
const margin = 32;
/** What is drawn reaches to a grid of this many pixels, so that panning seldom changes it. */
const tile = 512;

const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);

/** Looks at a scene through a window. A point of the scene is at `point * scale + offset` in the window. */
export class Camera {
  readonly window = signal<Size>({ width: 0, height: 0 });
  readonly #view = signal({ x: 0, y: 0, scale: 1 });
  readonly scale = computed(() => this.#view.value.scale);
  readonly translation = computed(
    () => `translate(${Math.round(this.#view.value.x)}px, ${Math.round(this.#view.value.y)}px)`,
  );
  scene: Size = { width: 0, height: 0 };

  readonly #tiles = computed(() => {
    const [{ x, y }, { width, height }] = [this.#view.value, this.window.value];
    return [Math.floor(-x / tile), Math.floor(-y / tile), Math.ceil(width / tile), Math.ceil(height / tile)].join();
  });

  /** The part of the scene that must be drawn. */
  readonly drawn = computed((): Rect => {
    const [left = 0, top = 0, columns = 0, rows = 0] = this.#tiles.value.split(",").map(Number);
    const side = tile / this.scale.value;
    return { x: (left - 0.5) * side, y: (top - 0.5) * side, width: (columns + 2) * side, height: (rows + 2) * side };
  });

  /** Returns where a point of the scene is in the window. */
  project(point: { x: number; y: number }): { x: number; y: number } {
    const { x, y, scale } = this.#view.peek();
    return { x: point.x * scale + x, y: point.y * scale + y };
  }

  pan(dx: number, dy: number): void {
    const { x, y, scale } = this.#view.peek();
    this.#move(x + dx, y + dy, scale);
  }

  /** Zooms about a point of the window. */
  zoom(factor: number, about = centreOf({ x: 0, y: 0, ...this.window.peek() })): void {
    const { x, y, scale } = this.#view.peek();
    const next = clamp(scale * factor, Math.min(this.#fittingScale(), 0.25), maxScale);
    this.#move(about.x - ((about.x - x) * next) / scale, about.y - ((about.y - y) * next) / scale, next);
  }

  fit(): void {
    this.#centre({ x: 0, y: 0, ...this.scene }, this.#fittingScale());
  }

  /** Shows the whole scene if that can be read, and else its part from `first` down. */
  begin(first: Rect | undefined): void {
    const [{ width, height }, scene] = [this.window.peek(), this.scene];
    if (!first || this.#fittingScale() >= readableScale) {
      this.fit();
      return;
    }
    const across = Math.min((width - 2 * margin) / scene.width, 1);
    const showsWidth = across === 1 || (across >= narrowScale && scene.height * across <= 2 * height);
    const [scale, middle] = showsWidth ? [across, scene.width / 2] : [1, centreOf(first).x];
    const lowest = height - margin - scene.height * scale;
    const top = first.y * scale < height / 2 ? margin : Math.max(height / 4 - first.y * scale, lowest);
    this.#move(width / 2 - middle * scale, Math.min(top, margin), scale);
  }

  /** Brings something into view, if it is not there or is too small to read. */
  reveal(rect: Rect): void {
    const [{ x, y, scale }, { width, height }] = [this.#view.peek(), this.window.peek()];
    const head = {
      ...rect,
      width: Math.min(rect.width, width / 2 / scale),
      height: Math.min(rect.height, height / 2 / scale),
    };
    const [left, top] = [head.x * scale + x, head.y * scale + y];
    const inside = left >= 0 && top >= 0 && left + head.width * scale <= width && top + head.height * scale <= height;
    if (scale < readableScale / 2) {
      this.#centre(head, 1);
    } else if (!inside) {
      this.#centre(head, scale);
    }
  }

  /** Keeps the middle of the top edge where it is. */
  resize(size: Size): void {
    const before = this.window.peek();
    this.window.value = size;
    this.pan(before.width > 0 ? (size.width - before.width) / 2 : 0, 0);
  }

  #fittingScale(): number {
    const [{ width, height }, scene] = [this.window.peek(), this.scene];
    return clamp(Math.min((width - 2 * margin) / scene.width, (height - 2 * margin) / scene.height), 1e-4, 1);
  }

  #centre(rect: Rect, scale: number): void {
    const [{ x, y }, { width, height }] = [centreOf(rect), this.window.peek()];
    this.#move(width / 2 - x * scale, height / 2 - y * scale, scale);
  }

  /** Some of the scene always stays in the window. */
  #move(x: number, y: number, scale: number): void {
    const [{ width, height }, scene] = [this.window.peek(), this.scene];
    this.#view.value = {
      x: clamp(x, 2 * margin - scene.width * scale, width - 2 * margin),
      y: clamp(y, 2 * margin - scene.height * scale, height - 2 * margin),
      scale,
    };
  }
}
