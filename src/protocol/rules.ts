/** A permission rule: `tool`, or `tool(pattern)`. */
export interface Rule {
  tool: string;
  pattern?: string;
}

export function parseRule(text: string): Rule | undefined {
  const [, tool, pattern] = /^([\w*-]+)\s*(?:\((\s*\S.*)\))?$/s.exec(text.trim()) ?? [];
  return tool ? { tool: tool.toLowerCase(), pattern: pattern?.trim() } : undefined;
}

/** A path, as rules and claims see it. */
export interface Place {
  /** Absolute, with symlinks resolved. */
  real: string;
  /** Absolute, as it was written. */
  written: string;
  /** The real path relative to the workspace, or absolute if it is outside. */
  name: string;
  outside: boolean;
}

/** What a command can touch in the OS sandbox, by absolute paths. What is not named can be read and not written. */
export interface Confinement {
  root: string;
  writable: string[];
  /** These win over `writable`. */
  readOnly: string[];
  hidden: string[];
  /** These win over a hidden folder above them. */
  readable: string[];
  /** The globs of the `deny` rules. */
  denied: { reading: string[]; writing: string[] };
}
