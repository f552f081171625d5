// Which output schemas a provider's structured output can take as they are written. None is rewritten to fit.
import type { JsonSchema } from "../../protocol/index.ts";
import { isRecord } from "../../util/index.ts";

const SHAPE = "type properties required additionalProperties items enum const anyOf $ref $defs definitions";
const BASIC_KEYWORDS = new Set(`${SHAPE} title description`.split(" "));
const BOUNDS = "pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems";
const OPENAI_KEYWORDS = new Set([...BASIC_KEYWORDS, ...BOUNDS.split(" ")]);
const CLAUDE_KEYWORDS = new Set([...BASIC_KEYWORDS, "default", "allOf"]);

const recordOf = (value: unknown): JsonSchema => (isRecord(value) ? value : {});

/** The schema and all that it holds. */
function nodesOf(given: unknown): JsonSchema[] {
  const schema = recordOf(given);
  const named = [schema.properties, schema.$defs, schema.definitions].flatMap((each) => Object.values(recordOf(each)));
  const listed = [schema.items, schema.anyOf, schema.allOf].flatMap((each) => each ?? []);
  return [schema, ...[...named, ...listed].flatMap(nodesOf)];
}

/** It says what its value is, in these keywords alone, and allows no field that it does not name. */
function isClosed(node: JsonSchema, keywords: ReadonlySet<string>): boolean {
  const types = [node.type ?? []].flat();
  return (
    Object.keys(node).every((key) => keywords.has(key)) &&
    (types.length > 0 || ["enum", "const", "anyOf", "allOf", "$ref"].some((key) => key in node)) &&
    (!types.includes("array") || isRecord(node.items)) &&
    (!(types.includes("object") || node.properties) || node.additionalProperties === false)
  );
}

const requiresAll = ({ properties, required }: JsonSchema): boolean =>
  Object.keys(recordOf(properties)).every((key) => [required].flat().includes(key));

export const isObjectSchema = ({ type, anyOf, oneOf, allOf }: JsonSchema): boolean =>
  type === "object" && !anyOf && !oneOf && !allOf;

/** OpenAI enforces only such a schema. It takes any other object's as a guide. */
export const isStrictSchema = (schema: JsonSchema): boolean =>
  isObjectSchema(schema) && nodesOf(schema).every((node) => isClosed(node, OPENAI_KEYWORDS) && requiresAll(node));

/** Claude takes no other. The AI SDK's packages would rewrite any other, and close its objects. */
export const isClosedSchema = (schema: JsonSchema): boolean =>
  nodesOf(schema).every((node) => isClosed(node, CLAUDE_KEYWORDS));

/** As both of OpenAI's formats name a schema. */
export const namedSchema = (schema: JsonSchema): object => ({ name: "answer", strict: isStrictSchema(schema), schema });
