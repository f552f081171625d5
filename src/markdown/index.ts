// Parses Markdown. Text that the parser cannot cope with stays as it was written.
import { Lexer, type Token, Tokenizer } from "marked";

const LONGEST_PARSED = 200_000;
const PATIENCE_MS = 500;
/** Shorter text is never slow to parse, so a late parse of it is the machine's doing. */
const SHORTEST_TIMED = 2000;

/** The time to parse emphasis that is never closed grows with the square of its length. */
class TimedTokenizer extends Tokenizer {
  readonly #deadline = performance.now() + PATIENCE_MS;

  override emStrong(...args: Parameters<Tokenizer["emStrong"]>): ReturnType<Tokenizer["emStrong"]> {
    if (performance.now() > this.#deadline) throw new Error("The text takes too long to parse");
    return super.emStrong(...args);
  }
}

/** A reply that streams would otherwise be tried again at every frame. */
let givenUp: string | undefined;

export function blocksOf(text: string): Token[] {
  const asWritten = [{ type: "html", block: true, raw: text, text }];
  if (text.length > LONGEST_PARSED || (givenUp && text.startsWith(givenUp))) return asWritten;
  try {
    const tokenizer = text.length < SHORTEST_TIMED ? new Tokenizer() : new TimedTokenizer();
    return Lexer.lex(text, { gfm: true, breaks: true, tokenizer });
  } catch {
    // It took too long, or deep nesting overflowed the parser's stack.
    givenUp = text;
    return asWritten;
  }
}
