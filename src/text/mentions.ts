const CODE = /^ {0,3}(`{3,}|~{3,})[\s\S]*?(^ {0,3}\1|(?![\s\S]))|(`+)[^`\n]+\3/gm;
const MENTION = /(?<=^|[\s([*])@(?:"([^"\n]+)"|((?:\\ |[^\s@"`])+))/g;

/** The paths that a text names as `@path`, outside code. Whether there are such files is for the caller to see. */
export function mentionsIn(text: string): string[] {
  const found = text.includes("@") ? [...text.replace(CODE, " ").matchAll(MENTION)] : [];
  const paths = found.map(
    ([, quoted, bare = ""]) => quoted ?? bare.replace(/[.,:;!?)\]*]+$/, "").replaceAll("\\ ", " "),
  );
  return [...new Set(paths)].filter(Boolean);
}
