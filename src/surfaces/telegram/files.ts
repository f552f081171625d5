// Files that the user sends, and documents that they are sent.

import { lstat, readFile, writeFile } from "node:fs/promises";
import { join, parse } from "node:path";
import type { Message, RichBlock } from "grammy/types";
import { refusal } from "../../protocol/index.ts";
import { formatDuration } from "../../text/index.ts";
import { systemCodeOf, withinTime } from "../../util/index.ts";
import { failedWith } from "./client.ts";
import type { Bot } from "./context.ts";
import { allBlocks } from "./rich-message.ts";

const MB = 1024 * 1024;
const MAX_BYTES_TO_RECEIVE = 20 * MB;
const MAX_BYTES_TO_SEND = 50 * MB;
const DOWNLOAD_MS = 300_000;
const TOO_BIG = "Telegram lets a bot take files of up to 20 MB, and this one is larger.";

interface Attachment {
  file_id: string;
  file_name?: string;
  file_size?: number;
}

const named = (file: Attachment | undefined, file_name: string): Attachment | undefined =>
  file && { file_name, ...file };

/** Only a rich message can have more than one. */
export function attachmentsOf({
  document,
  audio,
  video,
  voice,
  video_note,
  photo,
  rich_message,
}: Message): Attachment[] {
  const own =
    named(document, "file") ??
    named(audio, "audio.mp3") ??
    named(video ?? video_note, "video.mp4") ??
    named(voice, "voice.ogg") ??
    named(photo?.at(-1), "photo.jpg");
  return own ? [own] : allBlocks(rich_message?.blocks ?? []).flatMap((block) => attachmentIn(block) ?? []);
}

function attachmentIn(block: RichBlock): Attachment | undefined {
  switch (block.type) {
    case "document":
      return named(block.document, "file");
    case "audio":
      return named(block.audio, "audio.mp3");
    case "video":
      return named(block.video, "video.mp4");
    case "animation":
      return named(block.animation, "video.mp4");
    case "voice_note":
      return named(block.voice_note, "voice.ogg");
    case "photo":
      return named(block.photo.at(-1), "photo.jpg");
    default:
      return undefined;
  }
}

/** Returns its name in the folder. No file that is there is replaced. */
export async function receive(
  bot: Bot,
  { file_id, file_name = "", file_size = 0 }: Attachment,
  folder: string,
): Promise<string> {
  if (file_size > MAX_BYTES_TO_RECEIVE) throw refusal(TOO_BIG);
  const { file_path } = await bot.client
    .call((api) => api.getFile(file_id))
    .catch((error: unknown) => {
      if (!failedWith(error, 400)) throw error;
      const why = error.description;
      throw refusal(/too big/.test(why) ? TOO_BIG : `Telegram did not hand the file over (${why}). Send it again.`);
    });
  const url = new URL(`${bot.apiRoot}/file/bot${bot.token}/${file_path}`);
  const late = refusal(`The file did not arrive within ${formatDuration(DOWNLOAD_MS)}. Send it again.`);
  const bytes = await withinTime({ ms: DOWNLOAD_MS, late, signal: bot.stopping }, (signal) =>
    bot.download(url, MAX_BYTES_TO_RECEIVE, signal),
  );
  const safe = file_name
    .replace(/^.*[/\\]/s, "")
    .replace(/[^\p{L}\p{N} ._+()-]/gu, "_")
    .replace(/^[.\s-]+/, "");
  const { name, ext } = parse(safe.slice(-60) || "file");
  for (let count = 1; ; count++) {
    const candidate = count === 1 ? name + ext : `${name}-${count}${ext}`;
    try {
      await writeFile(join(folder, candidate), bytes, { flag: "wx" });
      return candidate;
    } catch (error) {
      if (systemCodeOf(error) !== "EEXIST") throw error;
      if ((await readFile(join(folder, candidate)).catch(() => undefined))?.equals(bytes)) return candidate;
    }
  }
}

export async function readDocument(path: string): Promise<Buffer> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isFile()) throw refusal("it is no longer there.");
  if (stats.size === 0 || stats.size > MAX_BYTES_TO_SEND)
    throw refusal("Telegram takes no file that is empty, or over 50 MB.");
  return readFile(path);
}
