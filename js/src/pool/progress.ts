/** How far a call has come. */
export interface Progress {
  /** From 0 to 1, for a progress bar. It never falls. */
  done: number;
  pages: number;
  pagesRead: number;
  /** The lines that have been found so far. */
  lines: number;
  linesRead: number;
}

/** About how much of a page's time has passed when its lines are found, and when they are read. */
const [foundShare, readShare] = [0.2, 0.95];

/** Counts the work of one call. */
export class Tally {
  readonly #counts: Omit<Progress, "done">;
  readonly #report: (progress: Progress) => void;
  #pagesDone = 0;

  constructor(pages: number, report: (progress: Progress) => void) {
    this.#counts = { pages, pagesRead: 0, lines: 0, linesRead: 0 };
    this.#report = report;
    this.#advance(0);
  }

  /** Counts the lines of a page, and returns what counts one of them as read. */
  found(lines: number): () => void {
    this.#counts.lines += lines;
    this.#advance(lines > 0 ? foundShare : readShare);
    return () => {
      this.#counts.linesRead++;
      this.#advance((readShare - foundShare) / lines);
    };
  }

  finishPage(): void {
    this.#counts.pagesRead++;
    this.#advance(1 - readShare);
  }

  #advance(share: number): void {
    this.#pagesDone += share;
    const { pages, pagesRead } = this.#counts;
    this.#report({ done: pagesRead === pages ? 1 : this.#pagesDone / pages, ...this.#counts });
  }
}
