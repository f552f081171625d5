// The shape of a generateContent request, and what Gemini refuses in one.
import { unseal } from "./encoding.ts";
import { Decline, demand, firstDuplicate, isObject, isPlainObjectSchema, type Schema, versionOf } from "./rules.ts";
import type { ModelRequest, ServerOptions } from "./types.ts";

export interface Part {
  text?: string;
  thought?: boolean;
  thoughtSignature?: string;
  functionCall?: { id?: string; name: string; args?: unknown };
  functionResponse?: { id?: string; name: string; response: unknown };
}

interface Turn {
  role?: string;
  parts: Part[];
}

export interface Body {
  contents: Turn[];
  systemInstruction?: Turn;
  tools?: { functionDeclarations?: { name: string; parameters?: Schema; parametersJsonSchema?: Schema }[] }[];
  generationConfig?: {
    responseMimeType?: string;
    responseSchema?: Schema;
    responseJsonSchema?: Schema;
    thinkingConfig?: { thinkingLevel?: string; thinkingBudget?: number; includeThoughts?: boolean };
  };
}

const TOOL_NAME = /^[a-zA-Z_][a-zA-Z0-9_.:-]{0,63}$/;
const UNCHECKED_SIGNATURE = "skip_thought_signature_validator";
const SCHEMA_KEYS = new Set(
  `type format title description nullable enum default example pattern minimum maximum minLength maxLength
  items minItems maxItems properties required minProperties maxProperties propertyOrdering anyOf oneOf allOf`.split(
    /\s+/,
  ),
);

export const declarationsOf = ({ tools = [] }: Body) => tools.flatMap((tool) => tool.functionDeclarations ?? []);
const callsIn = (turn?: Turn) => turn?.parts.filter((part) => part.functionCall) ?? [];
const resultsIn = (turn?: Turn) => turn?.parts.flatMap((part) => part.functionResponse ?? []) ?? [];

export function check({ body, model }: ModelRequest<Body>) {
  const version = versionOf(model);
  const { thinkingLevel, thinkingBudget } = body.generationConfig?.thinkingConfig ?? {};
  demand(!thinkingLevel || version >= 3, "Thinking level is not supported for this model.");
  demand(!thinkingLevel || thinkingBudget === undefined, "You can only set one of thinking budget and thinking level.");
  checkTools(body);
  checkParts(body);
  checkOrder(body, version);
  checkSignatures(body, version);
}

export function checkOutputFormat({ body, model }: ModelRequest<Body>, options: ServerOptions) {
  const { responseMimeType, responseSchema, responseJsonSchema } = body.generationConfig ?? {};
  if (!responseSchema && !responseJsonSchema) return;
  if (options.lacksStructuredOutput) throw new Decline(`JSON mode is not enabled for models/${model}`);
  demand(responseMimeType === "application/json", "A response schema needs the mime type 'application/json'.");
  checkSchema(responseSchema, "generation_config.response_schema");
  // Gemini 3 says no more than this of a schema with too many states. Its real limit is not published.
  if (/"maxItems":\d{4}/.test(JSON.stringify(responseJsonSchema ?? responseSchema)))
    throw new Decline("Request contains an invalid argument.");
}

function checkTools(body: Body) {
  const declarations = declarationsOf(body);
  for (const { name, parameters, parametersJsonSchema } of declarations) {
    demand(TOOL_NAME.test(name ?? ""), `Invalid function name: ${name}`);
    demand(!(parameters && parametersJsonSchema), `${name}: parameters and parameters_json_schema are exclusive`);
    if (!parameters) continue;
    const type = String(parameters.type).toLowerCase();
    demand(isPlainObjectSchema({ ...parameters, type }), `${name}: parameters schema should be of type OBJECT`);
    checkSchema(parameters, `${name}.parameters`);
  }
  const duplicate = firstDuplicate(declarations.map(({ name }) => name));
  demand(!duplicate, `Duplicate function declaration found: ${duplicate}`);
}

function checkSchema(schema: unknown, path: string) {
  if (!isObject(schema)) return;
  for (const key of Object.keys(schema)) {
    demand(SCHEMA_KEYS.has(key), `Invalid JSON payload received. Unknown name "${key}" at '${path}'`);
  }
  demand(!Array.isArray(schema.type), `Proto field is not repeating, cannot start list at '${path}.type'`);
  demand(!/^array$/i.test(String(schema.type)) || schema.items, `${path}.items: missing field.`);
  for (const [name, property] of Object.entries(schema.properties ?? {})) checkSchema(property, `${path}.${name}`);
  for (const nested of [schema.items, schema.anyOf, schema.oneOf, schema.allOf].flat()) checkSchema(nested, path);
}

function checkParts({ contents, systemInstruction }: Body) {
  demand(contents.length > 0, "contents is not specified");
  for (const { role = "user" } of contents) demand(["user", "model"].includes(role), "Please use a valid role.");
  for (const { parts } of [...contents, ...(systemInstruction ? [systemInstruction] : [])]) {
    demand(parts.length > 0, "contents.parts must not be empty.");
    for (const { text, thoughtSignature, functionCall, functionResponse } of parts) {
      demand(text !== "" || thoughtSignature, "Unable to submit request because it has an empty text parameter.");
      demand(isObject(functionCall?.args ?? {}), "Invalid value at 'function_call.args': expected a Struct");
      demand(!functionResponse || isObject(functionResponse.response), "Invalid value at 'function_response.response'");
    }
  }
}

function checkOrder({ contents }: Body, version: number) {
  for (const [index, turn] of contents.entries()) {
    const previous = contents[index - 1];
    demand(
      resultsIn(turn).length === 0 || callsIn(previous).length > 0,
      "Please ensure that function response turn comes immediately after a function call turn.",
    );
    if (callsIn(turn).length === 0) continue;
    demand(
      previous && previous.role !== "model",
      "Please ensure that function call turn comes immediately after a user turn or after a function response turn.",
    );
    demand(
      resultsIn(contents[index + 1]).length === callsIn(turn).length,
      "Please ensure that the number of function response parts is equal to the number of function call parts.",
    );
  }
  demand(version < 3.6 || contents.at(-1)?.role !== "model", "Requests ending with a model turn are not supported.");
}

function checkSignatures({ contents }: Body, version: number) {
  for (const turn of contents) {
    const [first] = callsIn(turn);
    demand(version < 3 || !first || first.thoughtSignature, "Function call is missing a thought_signature.");
    for (const { thoughtSignature, functionCall } of turn.parts) {
      if (!thoughtSignature || thoughtSignature === UNCHECKED_SIGNATURE) continue;
      demand(unseal(thoughtSignature)?.on === (functionCall ? "call" : "text"), "Corrupted thought signature.");
    }
  }
}
