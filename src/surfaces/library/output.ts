// A result as a typed value.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { AgentReport, JsonSchema } from "../../protocol/index.ts";

type Standard<Output> = StandardSchemaV1<unknown, Output> & StandardJSONSchemaV1<unknown, Output>;

export type OutputSchema<Output> = Standard<Output> | JsonSchema;

const isStandard = <Output>(schema: OutputSchema<Output>): schema is Standard<Output> => "~standard" in schema;

export const jsonSchemaOf = (schema: OutputSchema<unknown>): JsonSchema =>
  isStandard(schema) ? schema["~standard"].jsonSchema.input({ target: "draft-2020-12" }) : schema;

/** A schema may have rules that JSON Schema cannot say, and a result that breaks one is a failure. */
export async function withOutput<Output>(
  report: AgentReport,
  schema: OutputSchema<Output>,
): Promise<AgentReport & { output?: Output }> {
  if (report.status !== "completed") return report;
  const value = JSON.parse(report.result ?? "null");
  const checked = isStandard(schema) ? await schema["~standard"].validate(value) : { value, issues: undefined };
  if (!checked.issues) return { ...report, output: checked.value };
  const reason = `its result does not fit outputSchema: ${checked.issues.map(({ message }) => message).join("; ")}`;
  return { ...report, status: "failed", reason };
}
