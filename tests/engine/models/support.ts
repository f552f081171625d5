import { expect } from "vitest";
import type { Reply } from "../../support/servers/index.ts";
import { calling, openWired, reading } from "../../support/wired.ts";

export const files = { "a.txt": "alpha\n", "b.txt": "beta\n" };

export const thinking = (reply: Reply): Reply => ({ reasoning: "Let me think.", ...reply });

/** Two steps with calls, so that a whole reply goes back to the server, and then the answer. */
export const twoReads: Reply[] = [
  thinking(calling(reading("a.txt"))),
  thinking(calling(reading("b.txt"))),
  thinking({ text: "done" }),
];

export const refusing = (message: string, status = 400): Reply => ({ error: { status, body: { error: { message } } } });

export const containing = (text: string) => expect.stringContaining(text);

/** `openWired`, with two files, a model's name, and what the user was shown. */
export async function open({ model, ...options }: NonNullable<Parameters<typeof openWired>[0]> & { model?: string }) {
  const world = await openWired({ files, ...options, settings: { ...(model && { model }), ...options.settings } });
  const texts = (type: "warning" | "text_delta" | "reasoning_delta" | "replied") =>
    world.events.flatMap((event) => (event.type === type && "text" in event ? event.text : []));
  return {
    ...world,
    texts,
    /** Less those about the price list, which changes with its package. */
    warnings: () => texts("warning").filter((text) => !text.includes("price list")),
  };
}
