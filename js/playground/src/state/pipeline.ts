// Which of the open models work together, for OCR and for parsing a document.
import { computed } from "@preact/signals";
import { isDetector, isObjectDetector, isRecognizer, isTableModel } from "../program/roles.ts";
import type { Project } from "./project.ts";
import { type Part, type Pipeline, usesOCR } from "./run.ts";
import { current, projects } from "./workspace.ts";

const roles = { det: isDetector, rec: isRecognizer, layout: isObjectDetector, table: isTableModel };

/** Returns the open models that could play a part. */
export function candidatesFor(part: Part): Project[] {
  return projects.value.filter(({ runnable }) => runnable.value && roles[part](runnable.value));
}

/** The current model with the partners that were chosen for it, or else the first that fit. It needs both models of OCR. */
export const pipeline = computed((): Pipeline | undefined => {
  const own = current.value;
  const players = (Object.keys(roles) as Part[]).flatMap((part) => {
    const [candidates, chosen] = [candidatesFor(part), own?.run.partners.value[part]];
    const player = [own, chosen].find((project) => project && candidates.includes(project)) ?? candidates[0];
    return player && chosen !== null ? [[part, player]] : [];
  });
  const found: Partial<Pipeline> = Object.fromEntries(players);
  return found.det && found.rec && Object.values(found).includes(own as Project) ? (found as Pipeline) : undefined;
});

/** The labels that the current run uses. Those of OCR are its recognizer's dictionary. */
export function labelsFor({ run }: Project) {
  const models = pipeline.value;
  return models && usesOCR(run.taskFor(models)) ? models.rec.run.labels : run.labels;
}
