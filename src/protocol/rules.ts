/** A permission rule: `tool`, or `tool(pattern)`. */
export interface Rule {
  tool: string;
  pattern?: string;
}

export function parseRule(text: string): Rule | undefined {
  const [, tool, pattern] = /^([\w*-]+)\s*(?:\((.*\S.*)\))?$/s.exec(text.trim()) ?? [];
  return tool ? { tool: tool.toLowerCase(), pattern: pattern?.trim() } : undefined;
}
