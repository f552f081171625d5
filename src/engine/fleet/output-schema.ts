// Holds a result to a JSON Schema.
import { type JsonSchema, refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";

const LONGEST_SCHEMA = 20_000;
const MAX_PROBLEMS = 8;

/** The JSON in an answer, or what is wrong with it. */
export type Fit = (answer: string) => { json: string } | { problem: string };

/** The items of a map share theirs. */
let latest: { json: string; fit: Promise<Fit> } | undefined;

export function compileSchema(schema: JsonSchema): Promise<Fit> {
  const json = JSON.stringify(schema);
  if (latest?.json !== json) latest = { json, fit: compile(JSON.parse(json)) };
  return latest.fit;
}

async function compile({ $schema, ...schema }: JsonSchema): Promise<Fit> {
  if (JSON.stringify(schema).length > LONGEST_SCHEMA)
    throw refusal("output_schema is longer than 20,000 characters. Simplify it.");
  const { Ajv, Ajv2020 } = await import("./validators.ts");
  const Validator = /draft-0/.test(String($schema)) ? Ajv : Ajv2020;
  // A misspelt keyword would otherwise let anything through.
  const validator = new Validator({
    allErrors: true,
    strict: false,
    strictSchema: true,
    validateFormats: false,
    logger: false,
  });
  try {
    if (schema.$async) throw new Error("$async is not supported");
    const fits = validator.compile(schema);
    return (answer) => {
      const json = /^```(?:json)?\s*\n([\s\S]*)^```/im.exec(answer)?.[1] ?? answer;
      try {
        if (fits(JSON.parse(json))) return { json: json.trim() };
      } catch (error) {
        return { problem: `it is not JSON (${oneLine(messageOf(error), 150)})` };
      }
      const problems = (fits.errors ?? []).slice(0, MAX_PROBLEMS).map(({ instancePath, message, params }) => {
        const which = params.additionalProperty ?? params.allowedValues;
        return `${instancePath || "it"} ${message}${which === undefined ? "" : ` (${which})`}`;
      });
      return { problem: oneLine(problems.join("; "), 600) };
    };
  } catch (error) {
    throw refusal(`output_schema is not a valid JSON Schema: ${oneLine(messageOf(error), 400)}.`);
  }
}
