/** What kind of failure a {@link PirError} is, where it has a kind. */
export type ErrorCode =
  | "input"
  | "unsupported"
  | "not-finite"
  | "over-budget"
  | "out-of-memory"
  | "out-of-memory"
  | "not-found"
  | "timeout"
  | "no-task"
  | "closed"
  | "crashed";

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
