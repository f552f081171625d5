// Parses Markdown. Text that the parser cannot cope with stays as it was written.
import { Lexer, type Links, type Token, Tokenizer } from "marked";

const MAX_PARSED_LENGTH = 200_000;
const TIMEOUT_MS = 500;
/** Shorter text is never slow to parse, so a slow parse of it only means a busy machine. */
const MIN_TIMED_LENGTH = 2000;

/** The time to parse emphasis that is never closed grows with the square of its length. */
class TimedTokenizer extends Tokenizer {
  readonly #deadline = performance.now() + TIMEOUT_MS;

  override emStrong(...args: Parameters<Tokenizer["emStrong"]>): ReturnType<Tokenizer["emStrong"]> {
    if (performance.now() > this.#deadline) throw new Error("The text takes too long to parse");
    return super.emStrong(...args);
  }
}

/** A reply that streams would otherwise be tried again at every frame. */
let givenUp: string | undefined;

/** `links` holds the definitions of reference-style links. */
export function blocksOf(text: string): Token[] & { links?: Links } {
  const asWritten = [{ type: "html", block: true, raw: text, text }];
  if (text.length > MAX_PARSED_LENGTH || (givenUp && text.startsWith(givenUp))) return asWritten;
  try {
    const tokenizer = text.length < MIN_TIMED_LENGTH ? new Tokenizer() : new TimedTokenizer();
    return Lexer.lex(text, { gfm: true, breaks: true, tokenizer });
  } catch {
    // It took too long, or deep nesting overflowed the parser's stack.
    givenUp = text;
    return asWritten;
  }
}
