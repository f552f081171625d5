// The blocks of an editor's prompt, as what the user typed and what came with it.
import { isAbsolute, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { completeMention } from "../../display/index.ts";
import { type Command, type ImageUpload, misuse } from "../../protocol/index.ts";
import { attempt } from "../../util/index.ts";
import { fenced } from "./markdown.ts";

export type Input = Extract<Command, { type: "input" }>;

/** Attached text goes as piped input does, so it is never read as a command or as its arguments. */
export function inputOf(blocks: readonly ContentBlock[], cwd: string): Input {
  let text = "";
  const attached: string[] = [];
  const images: ImageUpload[] = [];
  const mention = (uri: string) => `${/\S$/.test(text) ? " " : ""}${nameOf(uri, cwd)} `;
  for (const block of blocks) {
    if (block.type === "text") text += text.endsWith(" ") ? block.text.replace(/^ /, "") : block.text;
    else if (block.type === "resource_link") text += mention(block.uri);
    else if (block.type === "image") images.push({ name: `image-${images.length + 1}`, data: block.data });
    else if (block.type === "resource") {
      const { resource } = block;
      text += mention(resource.uri);
      if ("text" in resource) attached.push(`${nameOf(resource.uri, cwd)}, from the editor:\n${fenced(resource.text)}`);
    } else throw misuse(`Flotilla takes no ${block.type} from an editor. Send the message without it.`);
  }
  if (!text.trim() && images.length === 0)
    throw misuse("The message is empty. Type a message or a command; /help lists the commands.");
  return { type: "input", text: text.trim(), piped: attached.join("\n\n") || undefined, images };
}

/** A file is named as the user would name it in the terminal. The fragment holds the lines of a selection. */
function nameOf(uri: string, cwd: string): string {
  const path = attempt(() => fileURLToPath(uri));
  if (!path) return uri;
  const inside = relative(cwd, path) || ".";
  const name = completeMention(/^\.\.(\/|$)/.test(inside) || isAbsolute(inside) ? path : inside).value.trim();
  const { hash } = new URL(uri);
  return hash ? `${name} (${hash.slice(1)})` : name;
}
