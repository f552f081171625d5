// The shape of a Responses request, and what OpenAI refuses in one.
import { unseal } from "./encoding.ts";
import {
  Decline,
  demand,
  firstDuplicate,
  isPlainObjectSchema,
  Refusal,
  type Schema,
  TOOL_NAME,
  versionOf,
} from "./rules.ts";
import { checkOpenaiFormat, isClosed, type NamedSchema } from "./schema-rules.ts";
import type { ModelRequest, ServerOptions } from "./types.ts";

type Content = string | { type?: string; text?: string; refusal?: string; prompt_cache_breakpoint?: object }[];

export interface Item {
  type?: string;
  id?: string;
  role?: string;
  status?: string;
  phase?: string | null;
  content?: Content;
  call_id?: string;
  name?: string;
  arguments?: string;
  output?: Content;
  summary?: object[];
  encrypted_content?: string | null;
}

export interface Body {
  model: string;
  stream?: boolean;
  store?: boolean;
  instructions?: string;
  input: string | Item[];
  include?: string[];
  tools?: { name: string; parameters?: Schema; strict?: boolean }[];
  reasoning?: { effort?: string; summary?: string };
  text?: { format?: NamedSchema & { type?: string } };
  max_output_tokens?: number;
  temperature?: number;
  top_p?: number;
  prompt_cache_key?: string;
  prompt_cache_options?: { mode?: string };
}

/** The items that a server has sent, by id. */
export type Issued = Map<string, { item: Item; isStored: boolean; reasoningId?: string }>;

export const error = (status: number, type: string, code: string | null, message: string, param?: string) => ({
  status,
  body: { error: { message, type, param: param ?? null, code } },
});

/** The input, with each reference replaced by the stored item. */
export function itemsOf({ input, store }: Body, issued: Issued): Item[] {
  if (typeof input === "string") return [{ role: "user", content: input }];
  return input.map((item) => {
    if (item.type !== "item_reference" && (item.type !== "reasoning" || item.encrypted_content)) return item;
    const known = issued.get(item.id ?? "");
    if (known?.isStored && store !== false) return known.item;
    const message = `Item with id '${item.id}' not found. Items are not persisted when \`store\` is set to false.`;
    throw new Refusal(message, error(404, "invalid_request_error", null, message));
  });
}

export function check(body: Body, issued: Issued) {
  const items = itemsOf(body, issued);
  demand(body.stream, "This server only streams");
  demand(items.length > 0, "Missing required parameter: 'input'.");
  checkTools(body);
  if (body.text?.format?.type === "json_schema") checkOpenaiFormat(body.text.format);
  checkMessages(items);
  checkCalls(items);
  checkReasoning(items, issued);
}

const unsupported = (code: string | null, message: string, param: string) =>
  error(400, "invalid_request_error", code, message, param);

export function checkAccount({ body, model, usage }: ModelRequest<Body>, options: ServerOptions) {
  const { tokensPerMinute = Infinity, isUnverified } = options;
  const requested = Math.max(usage.input, body.max_output_tokens ?? 0);
  if (requested > tokensPerMinute) {
    const message = `Request too large for ${model} in organization org-test on tokens per min (TPM): Limit ${tokensPerMinute}, Requested ${requested}. The input or output tokens must be reduced in order to run successfully.`;
    throw new Decline(message, error(429, "tokens", "rate_limit_exceeded", message));
  }
  if (options.lacksStructuredOutput && body.text?.format) {
    const message = `Invalid parameter: 'text.format' of type 'json_schema' is not supported with model version \`${model}\`.`;
    throw new Decline(message, unsupported(null, message, "text.format"));
  }
  if (isUnverified && body.reasoning?.summary) {
    const message = "Your organization must be verified to generate reasoning summaries.";
    throw new Decline(message, unsupported("unsupported_value", message, "reasoning.summary"));
  }
}

/** The rules that depend on which model it is. */
export function checkOptions(body: Body) {
  const version = versionOf(body.model);
  const reasons = (version >= 5 && !body.model.startsWith("gpt-5-chat")) || /^o\d/.test(body.model);
  const samples = !reasons || (version > 5 && version < 6 && body.reasoning?.effort === "none");
  const supported = {
    temperature: samples,
    top_p: samples,
    reasoning: reasons,
    prompt_cache_options: version >= 5.6,
    max_tokens: false,
    messages: false,
  };
  for (const [option, isSupported] of Object.entries(supported)) {
    if (isSupported || !(option in body)) continue;
    const param = [option, ...(option === "reasoning" ? Object.keys(body.reasoning ?? {}) : [])].slice(0, 2).join(".");
    const message = `Unsupported parameter: '${param}' is not supported with this model.`;
    throw new Refusal(message, unsupported("unsupported_parameter", message, param));
  }
  demand(
    version >= 5.6 || !JSON.stringify(body.input).includes('"prompt_cache_breakpoint":'),
    "prompt_cache_breakpoint is not supported on this model",
  );
  if (!reasons && body.include?.includes("reasoning.encrypted_content")) {
    const message = "Encrypted content is not supported with this model.";
    throw new Refusal(message, unsupported(null, message, "include"));
  }
  demand((body.max_output_tokens ?? 16) >= 16, "Invalid 'max_output_tokens': integer below minimum value.");
  demand((body.prompt_cache_key ?? "").length <= 64, "Invalid 'prompt_cache_key': string too long.");
}

function checkTools({ tools = [] }: Body) {
  for (const [index, { name, parameters, strict }] of tools.entries()) {
    demand(TOOL_NAME.test(name ?? ""), `Invalid 'tools[${index}].name': string does not match pattern.`);
    const invalid = `Invalid schema for function '${name}'`;
    demand(
      isPlainObjectSchema(parameters),
      `${invalid}: schema must have type 'object' and no union at the top level.`,
    );
    demand(!strict || isClosed(parameters), `${invalid}: strict objects must require every key and allow no others.`);
  }
}

function checkMessages(items: Item[]) {
  const duplicate = firstDuplicate(items.flatMap((item) => item.id ?? []));
  demand(!duplicate, `Duplicate item found with id ${duplicate}.`);
  for (const { role, content, phase } of items.filter((item) => item.role)) {
    demand(!phase || ["commentary", "final_answer"].includes(phase), `Invalid value: '${phase}'.`);
    demand(["system", "developer", "user", "assistant"].includes(role ?? ""), `Invalid value: '${role}'.`);
    const prefix = role === "assistant" ? "output_" : "input_";
    for (const { type } of Array.isArray(content) ? content : []) {
      const isRefusal = type === "refusal" && role === "assistant";
      demand(type?.startsWith(prefix) || isRefusal, `Invalid value: '${type}' in a message of the role '${role}'.`);
    }
  }
}

function checkCalls(items: Item[]) {
  const open = new Set<string>();
  for (const [index, { type, call_id = "", arguments: json, output }] of items.entries()) {
    if (type === "function_call") {
      demand(call_id && call_id.length <= 64, `Invalid 'input[${index}].call_id': expected 1 to 64 characters.`);
      demand(typeof json === "string", `Invalid type for 'input[${index}].arguments': expected a string.`);
      open.add(call_id);
    } else if (type === "function_call_output") {
      demand(output !== undefined, `Missing required parameter: 'input[${index}].output'.`);
      demand(open.delete(call_id), `No tool call found for function call output with call_id ${call_id}.`);
    }
  }
  demand(open.size === 0, `No tool output found for function call ${[...open][0]}.`);
}

function checkReasoning(items: Item[], issued: Issued) {
  const seen = new Set<unknown>();
  for (const [index, { type, id, summary, encrypted_content }] of items.entries()) {
    // The service knows an item only by its id, so one that is sent without it needs no reasoning.
    const needed = issued.get(id ?? "")?.reasoningId;
    demand(
      !needed || seen.has(needed),
      `Item '${id}' was provided without its required 'reasoning' item: '${needed}'.`,
    );
    if (type !== "reasoning") continue;

    demand(summary, `Missing required parameter: 'input[${index}].summary'.`);
    const sealedId = encrypted_content ? unseal(encrypted_content)?.id : id;
    demand(sealedId && sealedId === (id ?? sealedId), `The encrypted content for item ${id} could not be verified.`);
    const next = items[index + 1];
    demand(
      next?.type === "function_call" || next?.role === "assistant",
      `Item '${id}' of type 'reasoning' was provided without its required following item.`,
    );
    seen.add(sealedId);
  }
}
