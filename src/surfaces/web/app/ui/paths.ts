/** The last part of a path on any system. */
export const baseName = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? path;
