// Which of a conversation's images go into a request. The model is told of each that does not.
import type { ImageRef, Message } from "../../protocol/index.ts";
import type { WireMessage } from "../models/index.ts";
import type { AgentConfig } from "./config.ts";

/** Bedrock takes 20 images in a request, and Gemini 20 MB with the text, in base64. */
const MOST = { images: 20, bytes: 12 * 1024 * 1024 };

export const imagesIn = (messages: readonly Message[]): ImageRef[] =>
  messages.flatMap((message) => (message.role === "user" && message.images) || []);

/** The latest come first. */
export function withImages(messages: readonly Message[], { model, readImage }: AgentConfig): readonly WireMessage[] {
  const left = { ...MOST };
  function load({ hash }: ImageRef): Buffer | string {
    if (model.quirks.has("no-images")) return "you cannot see images, so say that if it matters";
    const bytes = left.images > 0 && left.bytes > 0 ? readImage(hash) : "later images have taken its place";
    if (typeof bytes === "string" || !bytes) return bytes ?? "it is no longer stored";
    left.images -= 1;
    left.bytes -= bytes.length;
    return bytes;
  }
  function toWire(message: Message): WireMessage {
    if (message.role !== "user" || !message.images) return message;
    const images = message.images
      .toReversed()
      .map((image) => ({ ...image, loaded: load(image) }))
      .reverse();
    const captions = images.map(({ name, width, height, loaded }) =>
      typeof loaded === "string"
        ? `[The image ${name} is left out: ${loaded}.]`
        : `[Image: ${name}, ${width}×${height}]`,
    );
    const attached = images.flatMap(({ mediaType, loaded }) =>
      typeof loaded === "string" ? [] : { mediaType, data: loaded.toString("base64") },
    );
    return { role: "user", text: [message.text, ...captions].join("\n"), ...(attached.length > 0 && { attached }) };
  }
  return messages.toReversed().map(toWire).reverse();
}
