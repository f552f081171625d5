import { misuse } from "./errors.ts";

/** A folder as a person types it where there is no current one. */
export function wholePath(typed: string, userHome: string): string {
  const path = typed.trim().replace(/^~(?=\/|$)/, () => userHome);
  if (!path.startsWith("/")) throw misuse("Give the folder's whole path, such as ~/code/app.");
  return path;
}

/** A folder counts as in itself. Links are not followed. */
export const isIn = (folder: string, path: string): boolean => `${path}/`.startsWith(`${folder.replace(/\/$/, "")}/`);
