import { effect } from "@preact/signals";
import { render } from "preact";
import { Header } from "./shell/Header.tsx";
import { dragging, listen } from "./shell/listen.ts";
import { Toasts } from "./shell/Toasts.tsx";
import { Welcome } from "./shell/Welcome.tsx";
import { Workspace } from "./shell/Workspace.tsx";
import { openAddress } from "./state/actions.ts";
import { attempt, current, loadCatalog } from "./state/workspace.ts";

function App() {
  const project = current.value;
  return (
    <>
      <Header />
      {project ? <Workspace key={project.id} project={project} /> : <Welcome />}
      <Toasts />
      {dragging.value && <div class="drop-target">Drop models, a picture or an .npz</div>}
    </>
  );
}

effect(() => {
  document.title = current.value ? `${current.value.name} · pir` : "pir playground";
});
listen();
void attempt("pir could not be started", loadCatalog);
void openAddress();
render(<App />, document.body);
