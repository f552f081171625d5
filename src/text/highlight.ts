// Reads code a line at a time, by what most languages share, so that a line is final as soon as it has streamed.

export interface CodeToken {
  kind: "plain" | "comment" | "string" | "keyword" | "number" | "added" | "removed";
  text: string;
}

const KEYWORDS =
  "as async await break case catch class const continue def default defer do done elif else enum esac except export extends false False fi final finally fn for from func function if impl implements import in interface let match mut new nil None null package private pub public raise return self static struct switch then this throw trait true True try type undefined use var void while with yield";

const COMMENT_MARKS: [languages: RegExp, mark: string][] = [
  [/^(py(thon)?|(ba|z)?sh|shell|ruby|rb|ya?ml|toml|perl|r|make(file)?|dockerfile)$/, "(?<!\\S)#"],
  [/^(sql|lua|haskell)$/, "--"],
  [
    /^([cm]?[jt]sx?|(java|type)script|jsonc?|java|go|rust|rs|c|cpp|c\+\+|cs(harp)?|swift|kotlin|php|s?css|dart)$/,
    "//|/\\*|^\\s*\\*(?:\\s|/|$)",
  ],
];

const LONGEST_COLOURED = 1000;

export function highlight(language: string): (line: string) => CodeToken[] {
  if (/^(diff|patch)$/i.test(language))
    return (text) => [{ kind: text.startsWith("+") ? "added" : text.startsWith("-") ? "removed" : "plain", text }];
  const comment = COMMENT_MARKS.find(([languages]) => languages.test(language.toLowerCase()))?.[1];
  if (!comment) return (text) => [{ kind: "plain", text }];
  const token = new RegExp(
    `((?:${comment}).*)|((["'\`])(?:\\\\.|(?!\\3)[^\\\\])*\\3)|(?<![.\\w-])(?:(${KEYWORDS.replaceAll(" ", "|")})|\\d[\\w.]*)\\b`,
    "g",
  );
  return (line) => {
    const pieces: CodeToken[] = [];
    let end = 0;
    for (const match of line.length > LONGEST_COLOURED ? [] : line.matchAll(token)) {
      const [text, remark, string, , keyword] = match;
      const kind = remark ? "comment" : string ? "string" : keyword ? "keyword" : "number";
      pieces.push({ kind: "plain", text: line.slice(end, match.index) }, { kind, text });
      end = match.index + text.length;
    }
    return [...pieces, { kind: "plain", text: line.slice(end) }];
  };
}
