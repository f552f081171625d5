// Recognizes errors that say how the request must change to be accepted.
import type { Quirk } from "./wire.ts";

export type Repair =
  /** The server rejects reasoning from earlier replies. */
  | { type: "reasoning" }
  /** The server cannot read one of the images, and may read others. */
  | { type: "images" }
  /** The server rejects this output schema, and may take others. */
  | { type: "schema" }
  /** The output limit of the model, or with `isBalance` of the account's credit. */
  | { type: "output-limit"; tokens: number; isBalance: boolean }
  | { type: Quirk };

/** The first match counts. */
const BY_WORDING: [Exclude<Repair["type"], "output-limit">, RegExp][] = [
  // These come first because they may quote a schema, whose fields can have any name.
  [
    "schema",
    /invalid (json )?schema (for response_format|in format)|output_config\.format\.schema|response_?(json_?)?schema|schema conversion failed|failed to (generate|validate) JSON/i,
  ],
  [
    "no-structured-output",
    /response.format|text\.format|output_config\.format|not support (output format|structured output)|JSON mode is not enabled/i,
  ],
  [
    "no-images",
    /(not|n't) support (the )?(image|vision|multimodal)|images?( inputs?| input modality|_url)? (is|are) (not|only) (supported|enabled)|support image input|unknown variant .image_url|not a multi-?modal model|content must be a string/i,
  ],
  [
    "images",
    /(could not|unable to|failed to) (process|load|decode) (input |the )?image|(invalid|unsupported) (base64 )?image|image.{0,40}(exceeds?|too (large|small)|not valid)/i,
  ],
  ["no-cache-breakpoints", /prompt_cache_(breakpoint|options)/],
  ["reasoning-on-calls", /reasoning_content.{0,60}(must be passed|is missing)|missing .?reasoning_content/i],
  [
    "strict-messages",
    /role 'user' after role 'tool'|tool call id.{0,100}length of 9|tool call ids should be alphanumeric/i,
  ],
  ["no-reasoning-field", /messages.{0,80}reasoning.{0,80}(unsupported|not permitted)/i],
  ["no-reasoning-summary", /reasoning\.summary|reasoning summaries|thinking(\.adaptive)?\.display|include_?thoughts/i],
  ["max-completion-tokens", /use .?max_completion_tokens/i],
  ["no-stream-options", /stream_options/],
  [
    "reasoning",
    /thinking.{0,60}(cannot be modified|different conversation)|invalid .?signature|thought.signature|reasoning_details|encrypted content (for|could)|'reasoning' (item|was provided)/i,
  ],
  [
    "no-reasoning",
    /(unsupported|unknown|unrecognized).{0,40}(reasoning|thinking)|(reasoning|thinking|effort|encrypted content).{0,40}not (supported|permitted|enabled)|does not support.{0,20}(reasoning|thinking|effort)|expected .thinking. or .redacted_thinking/i,
  ],
];

const AFFORDABLE = /can only afford (\d+)/i;
const MAX_OUTPUT =
  /max_tokens: \d+ > (\d+)|supports at most (\d+) completion|requested exceeds the model limit of (\d+)|range of max_tokens.{0,20}\[1, (\d+)\]/i;
/** A reply is of no use below this. */
const MIN_OUTPUT = 256;

export function repairFor(message: string): Repair | undefined {
  const affordable = Number(AFFORDABLE.exec(message)?.[1]);
  // The balance falls with every request, so this leaves a margin.
  if (affordable >= MIN_OUTPUT) return { type: "output-limit", tokens: Math.floor(affordable * 0.8), isBalance: true };
  const most = Number(MAX_OUTPUT.exec(message)?.slice(1).find(Boolean));
  if (most) return { type: "output-limit", tokens: most, isBalance: false };
  const [type] = BY_WORDING.find(([, wording]) => wording.test(message)) ?? [];
  return type && { type };
}
