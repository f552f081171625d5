// Cuts Markdown into blocks that can each be drawn alone, so that a reply moves into the scrollback as it streams.

export interface Fence {
  mark: string;
  language: string;
}

export interface Block {
  /** The blocks' texts add up to the whole. */
  text: string;
  /** Set for code, with the lines between its marks. */
  code?: { fence: Fence; lines: string[]; isClosed: boolean };
}

/** `open` is the fence that the text starts inside. Prose is cut where a line starts at the margin after an empty one. */
export function splitBlocks(text: string, open?: Fence): Block[] {
  let block: Block = { text: "", code: open && { fence: open, lines: [], isClosed: false } };
  const blocks = [block];
  let afterGap = false;
  for (const line of text.split(/(?<=\n)/)) {
    const [, mark, language = ""] = /^ {0,3}(`{3,}(?!.*`)|~{3,}) *(\S*)/.exec(line) ?? [];
    const { code } = block;
    if (code && !code.isClosed) {
      code.isClosed = Boolean(mark?.startsWith(code.fence.mark) && !language);
      if (!code.isClosed && line) code.lines.push(line.replace(/\r?\n$/, ""));
    } else if (mark || (code ? line.trim() : afterGap && /^\S/.test(line))) {
      block = { text: "", code: mark ? { fence: { mark, language }, lines: [], isClosed: false } : undefined };
      blocks.push(block);
    }
    block.text += line;
    afterGap = line.trim() === "";
  }
  return blocks.filter((each) => each.text || each.code);
}

/** The start of a streaming text that will not change, and the fence that is open after it. */
export function finishedPart(text: string, open?: Fence): { text: string; fence?: Fence } {
  const blocks = splitBlocks(text.slice(0, text.lastIndexOf("\n") + 1), open);
  const { code } = blocks.at(-1) ?? {};
  const isInCode = code !== undefined && !code.isClosed && code.lines.length > 0;
  const finished = (isInCode ? blocks : blocks.slice(0, -1)).map((block) => block.text).join("");
  return { text: finished, fence: isInCode ? code.fence : finished ? undefined : open };
}
