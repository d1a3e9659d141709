import { BookOpen, Download, FolderOpen, Link, Moon, Sun, X } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { examples } from "../examples/examples.ts";
import { chooseFiles, chooseFolder, openExample, share } from "../state/actions.ts";
import { download } from "../state/downloads.ts";
import type { Project } from "../state/project.ts";
import { theme, toggleTheme } from "../state/theme.ts";
import { close, current, projects } from "../state/workspace.ts";
import { IconButton } from "./controls.tsx";
import { Menu } from "./Menu.tsx";

const openers = [
  { title: "Files…", detail: "A graph with its weights, a .tar, or an input", act: chooseFiles },
  { title: "Folder…", detail: "One model, or a folder of several", act: chooseFolder },
];

const formats = [
  { title: "JSON", detail: "For Paddle 3", extension: ".json" },
  { title: ".pdmodel", detail: "For Paddle 2", extension: ".pdmodel" },
  { title: "Text", detail: "The text form, as .pir", extension: ".pir" },
];

function Projects() {
  const list = useRef<HTMLElement>(null);
  useEffect(() => {
    list.current?.querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
  }, [current.value]);
  return (
    <nav ref={list} class="projects" aria-label="Open models">
      {projects.value.map((project) => (
        <span key={project.id} aria-current={project === current.value}>
          <button
            type="button"
            title={project.name}
            onClick={() => {
              current.value = project;
            }}
          >
            {project.name}
          </button>
          <IconButton icon={X} label={`Close ${project.name}`} onClick={() => close(project)} />
        </span>
      ))}
    </nav>
  );
}

function Exports({ project }: { project: Project }) {
  const items = formats.map((format) => ({ ...format, act: () => download(project, format.extension) }));
  return (
    <>
      <Menu icon={Download} label="Download" items={items} />
      <IconButton icon={Link} label="Copy a link" onClick={() => share(project)} />
    </>
  );
}

export function Header() {
  const dark = theme.value === "dark";
  return (
    <header class="top">
      <h1>
        <img src="icon.svg" alt="" />
        pir <span class="wide">playground</span>
      </h1>
      <Projects />
      <div class="actions">
        <Menu icon={FolderOpen} label="Open" items={openers} />
        <Menu
          icon={BookOpen}
          label="Examples"
          items={examples.map((example) => ({ ...example, act: () => openExample(example) }))}
        />
        {current.value && <Exports project={current.value} />}
        <IconButton icon={dark ? Sun : Moon} label={dark ? "Light theme" : "Dark theme"} onClick={toggleTheme} />
      </div>
    </header>
  );
}
