import { oneLine } from "./sanitize.ts";

const LENGTH = 300;

/** Of a failed command's output, in one line: its first error, which is usually the cause, and its end. */
export function excerptOfFailure(output: string): string {
  const endAt = Math.max(0, output.length - LENGTH);
  const errorAt = output.search(/^.{0,80}(error|fail|fatal|not ok)/im);
  const end = oneLine(output.slice(endAt), LENGTH);
  if (errorAt < 0 || errorAt >= endAt) return end;
  if (errorAt + LENGTH >= endAt) return oneLine(output.slice(errorAt), 2 * LENGTH);
  return `${oneLine(output.slice(errorAt, errorAt + LENGTH), LENGTH)} … ${end}`;
}
