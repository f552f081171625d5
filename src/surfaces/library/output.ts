// A result as a typed value.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { AgentReport, JsonSchema } from "../../protocol/index.ts";

type Standard<Output> = StandardSchemaV1<unknown, Output> & StandardJSONSchemaV1<unknown, Output>;

export type OutputSchema<Output> = Standard<Output> | JsonSchema;

const isStandard = <Output>(schema: OutputSchema<Output>): schema is Standard<Output> => "~standard" in schema;

export const jsonSchemaOf = (schema: OutputSchema<unknown>): JsonSchema =>
  isStandard(schema) ? schema["~standard"].jsonSchema.input({ target: "draft-2020-12" }) : schema;

export type TypedReport<Output> = AgentReport & {
  /** Of a run that was given an `outputSchema`, and completed. */
  output?: Output;
  /** In place of that, if the result breaks a rule that JSON Schema cannot say, such as a refinement. */
  outputError?: string;
};

export async function outputIn<Output>(
  result: string | null,
  schema: OutputSchema<Output>,
): Promise<{ output: Output } | { outputError: string }> {
  const value = JSON.parse(result ?? "null");
  const checked = isStandard(schema) ? await schema["~standard"].validate(value) : { value, issues: undefined };
  if (!checked.issues) return { output: checked.value };
  return { outputError: checked.issues.map(({ message }) => message).join("; ") };
}

export async function withOutput<Output>(
  report: AgentReport,
  schema: OutputSchema<Output>,
): Promise<TypedReport<Output>> {
  return report.status === "completed" ? { ...report, ...(await outputIn(report.result, schema)) } : report;
}
