/** What kind of failure a {@link PirError} is, where it has a kind. Later versions may add more. */
export type ErrorCode =
  | "input" // an argument or a feed does not fit
  | "unsupported" // the model has an op that cannot run
  | "not-finite" // see SessionOptions.checkNumerics
  | "over-budget" // see SessionOptions.memoryBudget
  | "out-of-memory"
  | "not-found" // a file or a weight is missing
  | "timeout" // see RunOptions.timeoutMs
  | "no-task" // see VisionOptions
  | "closed" // the object was disposed
  | "internal" // a fault of pir itself; the message holds the stack
  | "crashed"; // the instance has stopped for good, or a worker has

/** A failure inside pir, with Go's message. */
export class PirError extends Error {
  override readonly name = "PirError";
  readonly code?: ErrorCode;
  /** The place of the cause in a program's text, from 1. Only a fault of syntax or inference in given text has a column. */
  readonly line?: number;
  readonly column?: number;

  constructor(message: string, details: { code?: ErrorCode; line?: number; column?: number } = {}) {
    super(message);
    this.code = details.code;
    this.line = details.line;
    this.column = details.column;
  }
}

/** Returns the error for an argument that does not fit, worded as Go's are. */
export function badInput(problem: string): PirError {
  return new PirError(`bad input: ${problem}`, { code: "input" });
}

/** A {@link PirError} as plain data. */
export type Failure = Pick<PirError, "message" | "code" | "line" | "column">;

/** Says which of some options is not among the known ones, if any. */
export function unknownOption(options: object, known: readonly string[]): string | undefined {
  const name = Object.keys(options).find((name) => !known.includes(name));
  if (name === undefined) {
    return undefined;
  }
  const meant = known.find((other) => other.toLowerCase() === name.toLowerCase().replace(/[-_]/g, ""));
  return `unknown option "${name}", want ${meant ?? `one of ${known.join(", ")}`}`;
}

/** Refuses an option that is not known, since a misspelt one must not pass for its default. */
export function checkOptions<Options extends object>(
  options: Options,
  known: readonly (keyof Options & string)[],
): void {
  const problem = typeof options === "object" && options ? unknownOption(options, known) : "options must be an object";
  if (problem) {
    throw badInput(problem);
  }
}

/** Puts a place, such as a file's name, in front of a PirError's message. */
export function within(place: string | undefined, error: unknown): unknown {
  return place && error instanceof PirError ? new PirError(`${place}: ${error.message}`, error) : error;
}
