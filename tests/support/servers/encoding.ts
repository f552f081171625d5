// What the wires' responses are written with.
import { createHash, randomBytes } from "node:crypto";
import { parseObject } from "./rules.ts";
import { type Answer, type Frames, GAP } from "./types.ts";

export const tokensIn = (text: string) => Math.ceil(Buffer.byteLength(text) / 4);

export const newId = (prefix: string) => `${prefix}${randomBytes(12).toString("hex")}`;

const DIGEST_LENGTH = 24;

export const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, DIGEST_LENGTH);

/** An opaque signature that carries a payload. It needs no memory, so it outlives the server that made it. */
export function seal(payload: Record<string, string>) {
  const json = JSON.stringify(payload);
  return Buffer.from(digest(json) + json).toString("base64");
}

/** The payload in a signature, unless it was forged or changed. */
export function unseal(signature = "") {
  const payload = parseObject(Buffer.from(signature, "base64").toString().slice(DIGEST_LENGTH));
  return payload && seal(payload as Record<string, string>) === signature ? payload : undefined;
}

export const data = (payload: object) => `data: ${JSON.stringify(payload)}\n\n`;

export const event = (type: string, fields: object = {}) => `event: ${type}\n${data({ type, ...fields })}`;

export function* paced(deltas: string[], frame: (delta: string) => string | Uint8Array): Frames {
  for (const [index, delta] of deltas.entries()) {
    if (index > 0) yield GAP;
    yield frame(delta);
  }
}

/** For a wire on which a note is text like any other. */
export const withNote = ({ note, deltas }: Answer) => (note ? [`${note}\n\n`, ...deltas] : deltas);

/** Arguments arrive in pieces, so that a client has to join them. */
export function halves(text: string) {
  const characters = [...text];
  const middle = Math.ceil(characters.length / 2);
  return [characters.slice(0, middle).join(""), characters.slice(middle).join("")];
}

export const retryAfter = (seconds?: number): Record<string, string> =>
  seconds === undefined ? {} : { "retry-after": String(Math.ceil(seconds)) };
