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
  | "crashed"; // the instance has stopped for good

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
