// What the sandbox may do to a command that is under way.
export interface RunningJob {
  /** Adds a line to its output. */
  note(text: string): void;
  /** Its timeout, if it has one, stands still until the result is called. */
  holdTimeout(): (() => void) | undefined;
}
