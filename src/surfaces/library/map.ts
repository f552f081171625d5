// A map as a program sees it.

import { type Agent, type Client, type MapReport, type MapRequest, type MapRow, rowsOf } from "../../protocol/index.ts";
import { type OutputSchema, outputIn } from "./output.ts";

export interface TypedMapRequest<Output = unknown> extends Omit<MapRequest, "outputSchema"> {
  /** As in a delegation. It types the `output` of each row. */
  outputSchema?: OutputSchema<Output>;
}

export type TypedRow<Output = unknown> = MapRow<Output> & {
  /** Why a completed item has no `output`: it breaks a rule that JSON Schema cannot say, such as a refinement. */
  outputError?: string;
};

export interface Mapped<Output = unknown> {
  ref: string;
  id: string;
  /** Resolves when the map ends or pauses, whatever its status. Rejects if the session closes first. */
  result: Promise<MapReport>;
  /** A row for each item, in order, each as soon as it and those before it have finished. The session must be open. */
  rows(): AsyncIterable<TypedRow<Output>>;
}

export async function* typedRows<Output>(
  client: Client,
  map: Agent,
  rest: Promise<unknown>,
  schema?: OutputSchema<Output>,
): AsyncGenerator<TypedRow<Output>> {
  for await (const row of rowsOf(client, map, rest)) {
    const typed = schema && row.status === "completed" ? await outputIn(row.result, schema) : {};
    yield { ...row, output: null, ...typed };
  }
}
