// What the services refuse in the schema of a structured output.
import { Decline, demand, isObject, isPlainObjectSchema, type Schema, TOOL_NAME } from "./rules.ts";

export interface NamedSchema {
  name?: string;
  strict?: boolean;
  schema?: Schema;
}

const NOT_FOR_OPENAI = "allOf oneOf not if dependentRequired uniqueItems".split(" ");
const NOT_FOR_CLAUDE = "minimum maximum multipleOf minLength maxLength maxItems uniqueItems oneOf not".split(" ");

function nodesOf(schema: unknown): Schema[] {
  if (!isObject(schema)) return [];
  const named = [schema.properties, schema.$defs, schema.definitions].flatMap((each) => Object.values(each ?? {}));
  return [schema, ...[...named, schema.items, schema.anyOf, schema.allOf].flat().flatMap(nodesOf)];
}

const isObjectType = ({ type }: Schema) => [type].flat().includes("object");

export const isClosed = (schema: unknown): boolean =>
  nodesOf(schema)
    .filter(isObjectType)
    .every(
      ({ properties = {}, required, additionalProperties }) =>
        additionalProperties === false &&
        Object.keys(properties as object).every((key) => [required].flat().includes(key)),
    );

export function checkOpenaiFormat({ name = "", strict, schema }: NamedSchema) {
  const invalid = `Invalid schema for response_format '${name}'`;
  demand(TOOL_NAME.test(name), "Missing required parameter: 'name'.");
  demand(isPlainObjectSchema(schema), `${invalid}: schema must be a JSON Schema of 'type: "object"'.`);
  if (!strict) return;
  demand(isClosed(schema), `${invalid}: 'additionalProperties' must be false, and 'required' must have every key.`);
  const keyword = NOT_FOR_OPENAI.find((key) => nodesOf(schema).some((node) => key in node));
  demand(!keyword, `${invalid}: '${keyword}' is not permitted.`);
}

export function checkClaudeSchema(schema: Schema) {
  const path = "output_config.format.schema";
  for (const node of nodesOf(schema)) {
    demand(
      !isObjectType(node) || node.additionalProperties === false,
      `${path}: For 'object' type, 'additionalProperties' must be explicitly set to false`,
    );
    const keyword = NOT_FOR_CLAUDE.find((key) => key in node);
    demand(!keyword, `${path}: For '${node.type}' type, property '${keyword}' is not supported`);
    if (node.$ref === "#") throw new Decline(`${path}: Circular reference detected in schema definitions`);
  }
}
