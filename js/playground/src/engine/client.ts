import { signal } from "@preact/signals";
import { type Remote, wrap } from "comlink";
import type { PirError } from "paddle-pir";
import type { Engine } from "./engine.ts";
import { takeWorker, wasm } from "./head-start.ts";
import type { Start } from "./worker.ts";

/** An error as it arrives from a worker. */
export type Failure = Pick<PirError, "message" | "code" | "line" | "column">;

/** What unfinished work fails with when the user stops it. */
export class Stopped extends Error {
  constructor() {
    super("Stopped.");
  }
}

export interface Progress {
  label: string;
  /** From 0 to 1, where it is known. */
  share?: number;
  /** The projects that the work is for. It stops if one of them is closed. */
  projects?: number[];
}

interface Job extends Progress {
  fail(error: Error): void;
}

/** An engine in a worker, which starts when it is needed. WebAssembly cannot be interrupted, so to stop is to end it. */
export class EngineClient {
  /** The work that has not finished, oldest first. */
  readonly jobs = signal<Job[]>([]);
  #running?: { worker: Worker; engine: Promise<Remote<Engine>> };

  async use<T>(
    progress: Progress,
    work: (engine: Remote<Engine>, report: (progress: Progress) => void) => Promise<T>,
  ): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const job = { ...progress, fail: reject };
    const report = (progress: Progress) => {
      Object.assign(job, progress);
      this.jobs.value = [...this.jobs.peek()];
    };
    this.jobs.value = [...this.jobs.peek(), job];
    this.#running ??= this.#start();
    this.#running.engine.then((engine) => work(engine, report)).then(resolve, reject);
    try {
      return await promise;
    } catch (error) {
      if ((error as Failure).code === "crashed") {
        this.#end(error as Error);
      }
      throw error;
    } finally {
      this.jobs.value = this.jobs.peek().filter((other) => other !== job);
    }
  }

  /** Starts the engine ahead of its first work. */
  prepare(): void {
    this.#running ??= this.#start();
  }

  /** Stops the work for a project, and frees its models. */
  forget(project: number): void {
    if (this.jobs.peek().some(({ projects }) => projects?.includes(project))) {
      this.stop();
    }
    void this.#running?.engine.then((engine) => engine.forget(project));
  }

  stop(): void {
    if (this.jobs.peek().length > 0) {
      this.#end(new Stopped());
    }
  }

  #start() {
    const worker = takeWorker();
    worker.onerror = ({ message }) => this.#end(new Error(message || "engine.js could not be started"));
    return { worker, engine: wasm.then((module) => wrap<Start>(worker)(module)) };
  }

  #end(reason: Error): void {
    this.#running?.worker.terminate();
    this.#running = undefined;
    for (const job of this.jobs.peek()) {
      job.fail(reason);
    }
  }
}

/** Opens and rewrites models. It is apart from the runner, so that editing goes on during a run. */
export const compiler = new EngineClient();
export const runner = new EngineClient();
compiler.prepare();
