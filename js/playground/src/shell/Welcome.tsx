import { FileUp } from "lucide-preact";
import { examples } from "../examples/examples.ts";
import { chooseFiles, chooseFolder, openExample } from "../state/actions.ts";

/** The page before any model is open. */
export function Welcome() {
  return (
    <main class="welcome">
      <h2>See a Paddle model, change it, and run it.</h2>
      <p>It all happens in this tab. Nothing is sent anywhere.</p>
      <div class="landing">
        <FileUp size={28} strokeWidth={1.5} />
        <strong>Drop a model here</strong>
        <small>Its folder, its .tar, or its .json, .pdmodel or .pir file with the weights</small>
        <div>
          <button type="button" class="primary" onClick={chooseFiles}>
            Choose files
          </button>
          <button type="button" class="plain" onClick={chooseFolder}>
            Choose a folder
          </button>
        </div>
      </div>
      <h3>Or start from an example</h3>
      <div class="examples">
        {examples.map((example) => (
          <button type="button" class={example.family} onClick={() => openExample(example)}>
            <example.icon size={18} />
            <strong>{example.title}</strong>
            <small>{example.detail}</small>
          </button>
        ))}
      </div>
    </main>
  );
}
