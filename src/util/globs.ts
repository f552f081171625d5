// Tells the brackets of a glob from those of a name, such as app/(shop)/[id], which nobody thinks of escaping.

const PARENTHESES = /(?<![\\@+*?!])\(([^()|]*)\)/g;
/** As in [id], [id].tsx, [...slug], [[lang]] and [id=integer]. */
const ROUTE_PARAMETER = /(?<=^|[/{,])\[{1,2}((?:\.{3})?[a-z_][\w=-]+)\]{1,2}(?=$|[/.,}_-])/gi;

/** A set of characters has ranges, as [a-z] does, or is in order, as [abc] is. */
const isSet = (inside: string): boolean =>
  /^(\w-\w)+\w?$/.test(inside) || [...new Set(inside)].sort().join("") === inside;

const escapeBrackets = (text: string): string => text.replace(/(?<!\\)[[\]]/g, "\\$&");

/** Parentheses are a group only with a | in them, or after one of @+*?!. */
export const escapeParentheses = (glob: string): string => glob.replace(PARENTHESES, "\\($1\\)");

const escapeNames = (glob: string): string =>
  escapeParentheses(glob).replace(ROUTE_PARAMETER, (whole, inside) => (isSet(inside) ? whole : escapeBrackets(whole)));

/** The patterns to try for a glob. Square brackets that could be a set are tried both as that and as they stand. */
export function readingsOf(glob: string): string[] {
  const escaped = escapeNames(glob);
  return [...new Set([escaped, escapeBrackets(escaped)])];
}

/** Which of the parts between its slashes is the first that is not a plain name, or -1. */
export const firstGlobSegment = (glob: string): number =>
  escapeNames(glob)
    .split("/")
    .findIndex((segment) => /\\[^()[\]]|(?<!\\)[*?[{(]/.test(segment));
