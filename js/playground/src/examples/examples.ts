import {
  ArrowRightLeft,
  Blocks,
  type LucideIcon,
  Network,
  Puzzle,
  Repeat,
  ScanText,
  Sigma,
  TextCursor,
  TrendingDown,
} from "lucide-preact";
import { compiler } from "../engine/client.ts";
import { differentiate } from "../engine/recipe.ts";
import { fetchFiles } from "../files/gather.ts";
import type { Family } from "../program/family.ts";
import type { Seed } from "../state/project.ts";
import type { Tab } from "../state/workspace.ts";
import custom from "./custom.pir";
import decompose from "./decompose.pir";
import detector from "./detector.pir";
import gradient from "./gradient.pir";
import legacy from "./legacy.pir";
import loop from "./loop.pir";
import ranks from "./ranks.pir";
import reductions from "./reductions.pir";

export interface Example {
  title: string;
  detail: string;
  icon: LucideIcon;
  /** Gives the icon its colour. */
  family: Family;
  /** Where the example is best begun. */
  tab: Tab;
  /** A file in the folder sample. */
  image?: string;
  seeds(): Seed[] | Promise<Seed[]>;
}

async function recognizer(): Promise<Seed> {
  return {
    name: "recognizer",
    files: await fetchFiles("sample", ["inference.json", "inference.pdiparams", "inference.yml"]),
  };
}

async function savedAsLegacy(text: string): Promise<Record<string, File>> {
  const recipe = { project: 0, text, shapes: {}, passes: [] };
  const files = await compiler.use({ label: "Saving" }, (engine) => engine.convert(recipe, "model.pdmodel"));
  return Object.fromEntries(files.map((file) => [file.name, file]));
}

const matrix = "[[1, 2, 6], [4, 8, 3]]";

export const examples: Example[] = [
  {
    title: "The sample recognizer",
    detail: "A trained model that reads a line",
    icon: TextCursor,
    family: "layer",
    tab: "run",
    image: "hello.png",
    seeds: async () => [await recognizer()],
  },
  {
    title: "OCR",
    detail: "That recognizer, behind a detector",
    icon: ScanText,
    family: "layer",
    tab: "run",
    image: "page.png",
    seeds: async () => [await recognizer(), { name: "detector", text: detector }],
  },
  {
    title: "Reductions",
    detail: "sum, mean, max and any, by axis",
    icon: Sigma,
    family: "reduce",
    tab: "text",
    seeds: () => [{ name: "reductions", text: reductions, typed: [{ x: matrix }] }],
  },
  {
    title: "Decomposition",
    detail: "squeeze, gather and add_n",
    icon: Blocks,
    family: "shape",
    tab: "passes",
    seeds: () => [
      { name: "decomposition", text: decompose, passes: ["decompose"], typed: [{ x: "1 2 3 4 5 6", index: "2 0" }] },
    ],
  },
  {
    title: "A legacy program",
    detail: "A .pdmodel and its translation",
    icon: ArrowRightLeft,
    family: "norm",
    tab: "passes",
    seeds: async () => [{ name: "legacy", files: await savedAsLegacy(legacy), typed: [{ x: `[${matrix}]` }] }],
  },
  {
    title: "Gradients",
    detail: "A loss and its backward program",
    icon: TrendingDown,
    family: "activation",
    tab: "passes",
    seeds: () => [
      {
        name: "gradients",
        text: gradient,
        passes: [differentiate],
        typed: [{ x: matrix, w: "0.1 -0.1 0.1", "cotangent.0": "1" }],
      },
    ],
  },
  {
    title: "Loops and branches",
    detail: "An if inside a while, as regions",
    icon: Repeat,
    family: "control",
    tab: "text",
    seeds: () => [{ name: "loop", text: loop, typed: [{ n: "27" }] }],
  },
  {
    title: "A custom op",
    detail: "A kernel written in JavaScript",
    icon: Puzzle,
    family: "custom",
    tab: "text",
    seeds: () => [{ name: "custom op", text: custom, typed: [{ x: "1 2 3 4", "cotangent.0": "1" }] }],
  },
  {
    title: "Four ranks",
    detail: "c_reduce and push_dense",
    icon: Network,
    family: "collective",
    tab: "run",
    seeds: () => [
      { name: "four ranks", text: ranks, typed: [1, 2, 3, 4].map((n) => ({ x: `[[${n}, 0], [${n}, 2]]` })) },
    ],
  },
];
