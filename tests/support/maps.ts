// Runs maps through the library.
import type { MapRequest, Session } from "flotilla-agents";

export const numbers = (length: number) => Array.from({ length }, (_, index) => String(index));

/** Item N is answered by the script `w`, or `wN` if there is one. */
export const TASK = "@@w{{item}} do your part";

export async function runMap<Output>(session: Session, request: Partial<MapRequest<Output>>) {
  const map = await session.map({ task: TASK, ...request });
  const rows = [];
  for await (const row of map.rows()) rows.push(row);
  return { report: await map.result, rows, statuses: rows.map(({ status }) => status) };
}

export const mapIn = (session: Session) => session.report().maps[0];

export const jsonLines = (text = "") =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
