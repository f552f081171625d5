// Colours code a line at a time, by what most languages share, so that a line is final as soon as it has streamed.
import { accent, attention, bad, dim, good } from "../tty/style.ts";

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

export function colouring(language: string): (line: string) => string {
  if (/^(diff|patch)$/i.test(language))
    return (line) => (line.startsWith("+") ? good(line) : line.startsWith("-") ? bad(line) : line);
  const comment = COMMENT_MARKS.find(([languages]) => languages.test(language.toLowerCase()))?.[1];
  if (!comment) return String;
  const token = new RegExp(
    `((?:${comment}).*)|((["'\`])(?:\\\\.|(?!\\3)[^\\\\])*\\3)|(?<![.\\w-])(?:(${KEYWORDS.replaceAll(" ", "|")})|\\d[\\w.]*)\\b`,
    "g",
  );
  const paint = (text: string, remark?: string, string?: string, _quote?: string, keyword?: string) =>
    (remark ? dim : string ? good : keyword ? attention : accent)(text);
  return (line) => (line.length > LONGEST_COLOURED ? line : line.replace(token, paint));
}
