import { render } from "preact";
import { Drawing } from "./Drawing.tsx";
import type { Paint } from "./paint.ts";
import type { Scene } from "./scene.ts";

const margin = 24;
const properties = {
  shape: ["fill", "fill-opacity", "stroke", "stroke-opacity", "stroke-width", "stroke-dasharray"],
  text: ["fill", "font-family", "font-size", "font-weight"],
};

/** Writes the page's styles into attributes, which every program that reads SVG knows. */
function inlineStyles(svg: SVGSVGElement): void {
  const styled = Array.from(svg.querySelectorAll("rect, path, text, tspan"), (element) => {
    const style = getComputedStyle(element);
    const names = element instanceof SVGTextContentElement ? properties.text : properties.shape;
    return { element, values: names.map((name) => [name, style.getPropertyValue(name)] as const) };
  });
  for (const { element, values } of styled) {
    for (const [name, value] of values) {
      element.setAttribute(name, value);
    }
  }
}

/** Returns the whole scene as a file, in the colours that it has on the page. */
export function toSVG(scene: Scene, paint: Paint, name: string): File {
  const [width, height] = [Math.ceil(scene.width) + 2 * margin, scene.height + 2 * margin];
  const host = document.body.appendChild(Object.assign(document.createElement("div"), { hidden: true }));
  render(
    <svg class="scene" width={width} height={height} viewBox={`${-margin} ${-margin} ${width} ${height}`}>
      <title>{name}</title>
      <rect class="backdrop" x={-margin} y={-margin} width={width} height={height} />
      <Drawing scene={scene} paint={paint} />
    </svg>,
    host,
  );
  const svg = host.firstElementChild as SVGSVGElement;
  inlineStyles(svg);
  const file = new File([new XMLSerializer().serializeToString(svg)], name, { type: "image/svg+xml" });
  host.remove();
  return file;
}
