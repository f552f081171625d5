import type { Repository } from "./repository.ts";

/** Git's modes for what is not a plain file. */
export const MODES = { absent: "000000", symlink: "120000", submodule: "160000" } as const;

export interface Difference {
  /** From the repository's top. */
  path: string;
  modes: [before: string, after: string];
}

export async function differences(repository: Repository, from: string, to: string): Promise<Difference[]> {
  const fields = await repository.list(["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to]);
  return fields.flatMap((field, index): Difference[] => {
    const [before = "", after = ""] = field.slice(1).split(" ");
    return index % 2 === 0 ? [{ path: fields[index + 1] ?? "", modes: [before, after] }] : [];
  });
}
