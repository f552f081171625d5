import { messageOf } from "../util/index.ts";
/**
 * - `usage`: a wrong flag, setting or command line.
 * - `refused`: a well-formed request that cannot be carried out now.
 * - `storage`: the journal cannot be opened or written.
 */
export type ErrorCode = "usage" | "refused" | "storage";

/** An expected failure. Its message names the cause and the way out, for a person or a model. */
export class FlotillaError extends Error {
  override readonly name = "FlotillaError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const refusal = (message: string): FlotillaError => new FlotillaError("refused", message);
export const misuse = (message: string): FlotillaError => new FlotillaError("usage", message);

/** The session can go on after it, as it cannot once its journal has failed. */
export const isRecoverable = (error: unknown): error is FlotillaError =>
  error instanceof FlotillaError && error.code !== "storage";

/** What would be a refusal in mid-session is, at the opening, a wrong flag or setting. */
export function asMisuse<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof FlotillaError && error.code === "refused" ? misuse(error.message) : error;
  }
}

/** Why a connection closes when its session is handed to another process, where it can be joined again. */
export const SESSION_MOVED = "The session has moved to a process of its own.";
export const hasMoved = (reason: unknown): boolean => messageOf(reason) === SESSION_MOVED;
