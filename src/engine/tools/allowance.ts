// Holds a run to its number of pages or files, also when one reply asks for more at once.
import { type Run, refusal, runOf, type Source } from "../../protocol/index.ts";
import type { ToolContext, ToolResult } from "../loop/index.ts";

interface Allowance {
  source: Source;
  most: number;
  /** What the model is told when there is none left. */
  spent: string;
}

const underWay = new WeakMap<Run, Set<{ source: Source; done: Promise<unknown> }>>();

/** A read that fails costs nothing, and neither does more of a source that the run has read before. */
export async function readWithin(
  { agent, conclude }: ToolContext,
  { source, most, spent }: Allowance,
  read: () => Promise<ToolResult>,
): Promise<ToolResult> {
  const run = runOf(agent);
  const reads = underWay.get(run) ?? new Set();
  underWay.set(run, reads);
  const fitsWith = (others: readonly Source[]) =>
    new Set([source, ...others].flatMap(({ kind, name }) => (kind === source.kind ? name : []))).size <= most;
  while (!fitsWith([...run.sources, ...[...reads].map((other) => other.source)])) {
    if (!fitsWith(run.sources)) throw refusal(spent);
    await Promise.race([...reads].map(({ done }) => done));
  }
  const result = read().then((found) => conclude({ source, ...found }));
  const own = { source, done: result.catch(() => {}).finally(() => reads.delete(own)) };
  reads.add(own);
  return result;
}
