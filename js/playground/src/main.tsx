import { effect, signal } from "@preact/signals";
import { render } from "preact";
import { Header } from "./shell/Header.tsx";
import { dragging, listen } from "./shell/listen.ts";
import { Toasts } from "./shell/Toasts.tsx";
import { Welcome } from "./shell/Welcome.tsx";
import { Workspace } from "./shell/Workspace.tsx";
import { openAddress } from "./state/actions.ts";
import { current } from "./state/workspace.ts";

/** The empty page waits for whatever the address names, or it would only flash by. */
const arrived = signal(false);

function App() {
  const project = current.value;
  return (
    <>
      <Header />
      {project ? <Workspace key={project.id} project={project} /> : arrived.value && <Welcome />}
      <Toasts />
      {dragging.value && <div class="drop-target">Drop models, a picture or an .npz</div>}
    </>
  );
}

effect(() => {
  document.title = current.value ? `${current.value.name} · pir` : "pir playground";
});
listen();
void openAddress().then(() => {
  arrived.value = true;
});
render(<App />, document.body);
