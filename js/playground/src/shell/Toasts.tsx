import { CircleAlert, Info, Square, Undo2, X } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { compiler, type EngineClient, runner } from "../engine/client.ts";
import type { Project } from "../state/project.ts";
import { closed, discard, type Notice, notice, show } from "../state/workspace.ts";
import { IconButton } from "./controls.tsx";

const noteMs = 5000;

function dismiss(): void {
  notice.value = undefined;
}

function NoticeToast({ shown }: { shown: Notice }) {
  const isError = shown.kind === "error";
  useEffect(() => {
    const timer = isError ? undefined : setTimeout(dismiss, noteMs);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class={`toast ${shown.kind}`} role={isError ? "alert" : "status"}>
      {isError ? <CircleAlert size={16} /> : <Info size={16} />}
      <div>
        <strong>{shown.title}</strong>
        {shown.detail && <p>{shown.detail}</p>}
      </div>
      <IconButton icon={X} label="Dismiss" onClick={dismiss} />
    </div>
  );
}

/** It stays until it is dismissed, since the changes are lost with it. */
function Closed({ project }: { project: Project }) {
  return (
    <div class="toast closed" role="status">
      <Info size={16} />
      <div>
        <strong>{`${project.name} was closed, with your changes`}</strong>
      </div>
      <button type="button" class="plain" onClick={() => show(project)}>
        <Undo2 size={13} /> Undo
      </button>
      <IconButton icon={X} label={`Discard ${project.name}`} onClick={() => discard(project)} />
    </div>
  );
}

/** It fades in late, so that short work does not flash. */
function Work({ client }: { client: EngineClient }) {
  const [job] = client.jobs.value;
  return job ? (
    <div class="toast work" role="status">
      <span class="spinner" />
      <div>
        <strong>{`${job.label}…`}</strong>
        {job.share !== undefined && <progress value={job.share} />}
      </div>
      <button type="button" class="plain" onClick={() => client.stop()}>
        <Square size={11} fill="currentColor" /> Stop
      </button>
    </div>
  ) : null;
}

/** Progress, errors and notes. */
export function Toasts() {
  return (
    <div class="toasts">
      {closed.value.map((project) => (
        <Closed key={project.id} project={project} />
      ))}
      {notice.value && <NoticeToast shown={notice.value} />}
      <Work client={compiler} />
      <Work client={runner} />
    </div>
  );
}
