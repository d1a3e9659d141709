/** What kind of failure a {@link PirError} is, where it has a kind. */
export type ErrorCode =
  "input" | "unsupported" | "not-finite" | "over-budget" | "not-found" | "timeout" | "closed" | "crashed";

/** A failure inside pir, with Go's message. */
export class PirError extends Error {
  override readonly name = "PirError";

  constructor(
    message: string,
    readonly code?: ErrorCode,
  ) {
    super(message);
  }
}
