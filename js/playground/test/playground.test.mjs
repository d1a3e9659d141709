// The tests share a process, and with it the browser of fixture.mjs.
import "./opening.mjs";
import "./graph.mjs";
import "./editor.mjs";
import "./passes.mjs";
import "./running.mjs";
import "./saving.mjs";
import "./keeping.mjs";
import "./errors.mjs";
import "./results.mjs";
import "./looks.mjs";
