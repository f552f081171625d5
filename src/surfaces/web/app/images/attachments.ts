// The images that wait in a box. They are too large for the browser's storage, so a reload drops them.
import {
  type ImageUpload,
  MAX_IMAGE_BYTES,
  MAX_IMAGES_A_MESSAGE,
  TOO_MANY_IMAGES,
} from "../../../../protocol/index.ts";
import { oneLine } from "../../../../text/index.ts";
import { messageOf } from "../../../../util/index.ts";
import { imageTypeOf, SIGNATURE_BYTES } from "../../api.ts";
import { type Signal, signal } from "../ui/signal.ts";
import { dataUrlOf } from "./data-url.ts";

export interface Attachment {
  id: string;
  name: string;
  /** A data URL. */
  url: string;
}

export class Attachments {
  readonly list: Signal<Attachment[]> = signal<Attachment[]>([]);
  /** Why some of the last files were not taken. */
  readonly problem: Signal<string> = signal("");
  /** The files that are still being read. A message waits for them. */
  reading?: Promise<void>;

  add(files: readonly File[]): void {
    const reading = Promise.resolve(this.reading).then(async () => {
      await this.#read(files);
      if (this.reading === reading) this.reading = undefined;
    });
    this.reading = reading;
  }

  remove(ids: readonly string[]): void {
    this.list.set(this.list.get().filter(({ id }) => !ids.includes(id)));
    this.problem.set("");
  }

  async #read(files: readonly File[]): Promise<void> {
    const problems: string[] = [];
    for (const file of files) {
      if (this.list.get().length >= MAX_IMAGES_A_MESSAGE) {
        problems.push(TOO_MANY_IMAGES);
        break;
      }
      await attachmentOf(file).then(
        (attachment) => this.list.set([...this.list.get(), attachment]),
        (error: unknown) => problems.push(messageOf(error)),
      );
    }
    this.problem.set(problems.slice(-MAX_IMAGES_A_MESSAGE).join("\n"));
  }
}

async function attachmentOf(file: File): Promise<Attachment> {
  const name = oneLine(file.name, 200) || "image";
  const unreadable = (): never => {
    throw new Error(`${name} cannot be read. Check that it is a file, and attach it again.`);
  };
  const type = imageTypeOf(new Uint8Array(await file.slice(0, SIGNATURE_BYTES).arrayBuffer().catch(unreadable)));
  if (!type) throw new Error(`${name} is not a PNG, JPEG, WebP or GIF image. Only those can be attached.`);
  if (file.size > MAX_IMAGE_BYTES) throw new Error(`${name} is larger than 20 MB. Attach a smaller copy.`);
  return { id: crypto.randomUUID(), name, url: await dataUrlOf(new Blob([file], { type })).catch(unreadable) };
}

export const uploadOf = ({ name, url }: Attachment): ImageUpload => ({ name, data: url.slice(url.indexOf(",") + 1) });

const boxes = new Map<string, Attachments>();

export function attachmentsOf(box: string): Attachments {
  const attachments = boxes.get(box) ?? new Attachments();
  boxes.set(box, attachments);
  return attachments;
}
