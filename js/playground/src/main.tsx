import { effect, signal } from "@preact/signals";
import { render } from "preact";
import { Header } from "./shell/Header.tsx";
import { dragging, listen } from "./shell/listen.ts";
import { Toasts } from "./shell/Toasts.tsx";
import { Welcome } from "./shell/Welcome.tsx";
import { Workspace } from "./shell/Workspace.tsx";
import { dropLinkOnChange, openAddress } from "./state/actions.ts";
import { resumeSession } from "./state/session.ts";
import { current, projects } from "./state/workspace.ts";

/** The empty page waits for whatever the address names, or it would only flash by. */
const arrived = signal(false);

async function arrive(): Promise<void> {
  if (!(await resumeSession())) {
    await openAddress();
  } else {
    projects.peek().forEach(dropLinkOnChange);
  }
  arrived.value = true;
}

function App() {
  const project = current.value;
  return (
    <>
      <Header />
      {project ? <Workspace key={project.id} project={project} /> : arrived.value && <Welcome />}
      <Toasts />
      {dragging.value && <div class="drop-target">Drop models, weights, images or arrays</div>}
    </>
  );
}

effect(() => {
  document.title = current.value ? `${current.value.name} · pir` : "pir playground";
});
listen();
void arrive();
render(<App />, document.body);
