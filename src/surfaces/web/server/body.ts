import type { Context } from "hono";
import type { ZodType } from "zod";
import {
  type Command,
  MAX_IMAGE_BYTES,
  MAX_IMAGES_A_MESSAGE,
  MAX_MESSAGE_BYTES,
  misuse,
} from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import { HttpError } from "./errors.ts";

/** JSON's escapes make a message longer than it is. */
const MAX_BODY_BYTES = MAX_MESSAGE_BYTES + 512 * 1024;
/** In base64. */
const MAX_UPLOAD_BYTES = MAX_IMAGES_A_MESSAGE * Math.ceil(MAX_IMAGE_BYTES / 3) * 4;

const TOO_LONG = "The request is longer than 2 MB. Put the text in a file, and name that.";
const TOO_LARGE = `The request is too large. Send at most 2 MB of text, and ${MAX_IMAGES_A_MESSAGE} images of 20 MB each.`;

export async function bodyOf<Body>({ req }: Context, schema: ZodType<Body>): Promise<Body> {
  return parsed(await bytesIn(req.raw, MAX_BODY_BYTES, TOO_LONG), schema);
}

/** Only the data of its images may go beyond the usual limit. */
export async function commandOf({ req }: Context, schema: ZodType<Command>): Promise<Command> {
  const bytes = await bytesIn(req.raw, MAX_BODY_BYTES + MAX_UPLOAD_BYTES, TOO_LARGE);
  const command = parsed(bytes, schema);
  const images = ("images" in command && command.images) || [];
  const uploaded = images.reduce((sum, { data }) => sum + data.length, 0);
  if (bytes.length - uploaded > MAX_BODY_BYTES) throw new HttpError("too-large", TOO_LONG);
  return command;
}

function parsed<Body>(bytes: Buffer, schema: ZodType<Body>): Body {
  const result = schema.safeParse(jsonIn(bytes));
  if (result.success) return result.data;
  const causes = result.error.issues.map(({ path, message }) => `${path.join(".") || "body"}: ${message}`);
  throw misuse(`The request is malformed. ${oneLine(causes.join("; "), 500)}.`);
}

function jsonIn(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    // The parser's own message quotes the body, which may hold a key.
    throw misuse("The body is not valid JSON.");
  }
}

// Hono's bodyLimit works only where its own Request has replaced the global one.
async function bytesIn({ body }: Request, limit: number, excess: string): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  try {
    // It is read to its end, since a client that is cut off while it sends never sees the answer.
    for await (const chunk of body ?? []) {
      bytes += chunk.length;
      if (bytes <= limit) chunks.push(chunk);
    }
  } catch {
    throw misuse("The body was cut off. Send the request again.");
  }
  if (bytes > limit) throw new HttpError("too-large", excess);
  return Buffer.concat(chunks);
}
