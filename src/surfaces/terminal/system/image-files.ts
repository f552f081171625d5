// Reads the image files whose paths were pasted, in the forms that terminals give to dropped files.
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { hasImageName, type ImageUpload, MAX_IMAGE_BYTES } from "../../../protocol/index.ts";
import { attempt, messageOf } from "../../../util/index.ts";

const MAX_PASTE_LENGTH = 20_000;
const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^ \t\n])+/g;
/** On Windows a backslash separates folders. */
const QUOTING = process.platform === "win32" ? /'([^']*)'|"([^"]*)"/g : /'([^']*)'|"([^"]*)"|\\(.)/g;

/** None, unless all of the paste is paths of image files. */
export function imagePathsIn(pasted: string, cwd: string): string[] {
  const text = pasted.trim();
  if (text.length > MAX_PASTE_LENGTH || !hasImageName(text.replace(/['"]$/, ""))) return [];
  const lines = text.split("\n").map((line) => line.trim());
  const words = (text.match(WORD) ?? []).map((word) =>
    word.replace(QUOTING, (_, single?: string, double?: string, escaped?: string) => single ?? double ?? escaped ?? ""),
  );
  const readings = [lines, words].map((names) => names.map((name) => pathOf(name, cwd)));
  return readings.find((paths) => paths.every(isImageFile)) ?? [];
}

export const isWholePath = (pasted: string): boolean => /^\s*['"]?([/~]|file:|[a-z]:\\)/i.test(pasted);

function pathOf(name: string, cwd: string): string {
  if (name.startsWith("file://")) return attempt(() => fileURLToPath(name)) ?? "";
  return resolve(cwd, name.replace(/^~(?=\/)/, homedir));
}

const isImageFile = (path: string): boolean => hasImageName(path) && attempt(() => statSync(path).isFile()) === true;

export function readImage(path: string): ImageUpload {
  const name = basename(path);
  if (statSync(path).size > MAX_IMAGE_BYTES)
    throw new Error(`The image ${name} is larger than ${MAX_IMAGE_BYTES / 2 ** 20} MB. Paste a smaller copy.`);
  try {
    return { name, data: readFileSync(path, "base64") };
  } catch (error) {
    throw new Error(`The image ${name} cannot be read (${messageOf(error)}). Paste a copy that you may read.`);
  }
}
