// Takes an image into a session: checked, scaled to fit every provider, and kept by its hash.
import { readFileSync } from "node:fs";
import { type ImageRef, MAX_IMAGE_BYTES, misuse } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { messageOf, type ResolvedPath } from "../../util/index.ts";
import type { BlobStore } from "./blob-store.ts";
import { missing, statOfFile } from "./versions.ts";

/** Anthropic shrinks what is larger, and refuses over 2,000 once a request has many. */
const LONGEST_SIDE = 1568;
const MAX_STORED_BYTES = 1024 * 1024;
const MAX_MEGAPIXELS = 100;
/** Gemini takes no GIF. */
const SENT_AS_IS = ["png", "jpeg", "webp"];

const refused = (name: string, why: string) => misuse(`The image ${name} ${why}.`);

function checkSize(name: string, bytes: number): void {
  if (bytes > MAX_IMAGE_BYTES) throw refused(name, "is larger than 20 MB. Save a smaller copy, and use that");
}

export async function keepImageAt(blobs: BlobStore, path: ResolvedPath): Promise<ImageRef> {
  const stats = statOfFile(path);
  if (!stats) throw missing(path);
  checkSize(path.name, stats.size);
  return keepImage(blobs, path.name, readFileSync(path.real));
}

/** Rejects, naming the image, if it is damaged or too large. */
export async function keepImage(blobs: BlobStore, givenName: string, bytes: Buffer): Promise<ImageRef> {
  const name = oneLine(givenName, 200) || "image";
  checkSize(name, bytes.length);
  const { default: sharp } = await import("sharp");
  const damaged = (error: unknown): never => {
    throw refused(name, `cannot be read (${oneLine(messageOf(error), 100)}). Save it again as PNG, JPEG, WebP or GIF`);
  };
  const open = async () => sharp(bytes, { limitInputPixels: false, failOn: "error" });
  const source = await open().catch(damaged);
  const { format, width, height, exif, pages = 1 } = await source.metadata().catch(damaged);
  if (![...SENT_AS_IS, "gif"].includes(format)) throw refused(name, `is ${format}. Save it as PNG, JPEG, WebP or GIF`);
  if (width * height > MAX_MEGAPIXELS * 1e6)
    throw refused(name, `has more than ${MAX_MEGAPIXELS} million pixels. Save a smaller copy, and use that`);

  const scaled = source.autoOrient().resize(LONGEST_SIDE, LONGEST_SIDE, { fit: "inside", withoutEnlargement: true });
  const asJpeg = () =>
    scaled.flatten({ background: "white" }).jpeg({ quality: 85 }).toBuffer({ resolveWithObject: true });
  // Also for one that is sent as it is, since only decoding it shows that it is whole.
  const first = await (format === "jpeg" ? asJpeg() : scaled.png().toBuffer({ resolveWithObject: true })).catch(
    damaged,
  );
  const fits = Math.max(width, height) <= LONGEST_SIDE && bytes.length <= MAX_STORED_BYTES;
  // EXIF may hold a rotation, and where a photo was taken.
  if (fits && SENT_AS_IS.includes(format) && pages === 1 && !exif)
    return { hash: blobs.keep(bytes), name, mediaType: `image/${format}`, width, height };
  const { data, info } = first.data.length > MAX_STORED_BYTES ? await asJpeg() : first;
  return { hash: blobs.keep(data), name, mediaType: `image/${info.format}`, width: info.width, height: info.height };
}
