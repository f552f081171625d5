// Draws lines of an xterm buffer as a terminal window in SVG.
const CELL = { width: 8.4, height: 20 };
const [MARGIN, TITLE_BAR] = [22, 38];
const THEME = { back: "#11161f", bar: "#1b222e", edge: "#2d3646", text: "#dbe2ee", dim: "#8793a6" };
const PALETTE = ["#11161f", "#ff7b72", "#7ee787", "#e3b341", "#79c0ff", "#d2a8ff", "#56d4dd", "#dbe2ee"];
const FONTS = "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace";

const escaped = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const xOf = (column) => Number((MARGIN + column * CELL.width).toFixed(1));

function styleOf(cell) {
  const fill = cell.isFgPalette() ? PALETTE[cell.getFgColor() % 8] : cell.isDim() ? THEME.dim : THEME.text;
  return `fill="${fill}"${cell.isBold() ? ' font-weight="bold"' : ""}`;
}

/** Each word is placed by itself, so that the columns line up in whatever font the reader has. */
function wordsOf(line) {
  const words = [];
  for (let column = 0; column < line.length; column++) {
    const cell = line.getCell(column);
    const [text, style, last] = [cell.getChars().trim(), styleOf(cell), words.at(-1)];
    if (!text) continue;
    if (last?.style === style && last.column + last.text.length === column) last.text += text;
    else words.push({ column, text, style });
  }
  return words;
}

function drawWord({ column, text, style }, row) {
  const y = TITLE_BAR + MARGIN + row * CELL.height + 8;
  const width = (text.length * CELL.width).toFixed(1);
  if (/^─+$/.test(text)) return `<path d="M${xOf(column)} ${y - 4.5}h${width}" stroke="${THEME.edge}"/>`;
  const fitted = text.length > 1 ? ` textLength="${width}"` : "";
  return `<text x="${xOf(column)}" y="${y}"${fitted} ${style}>${escaped(text)}</text>`;
}

export function svgOf(lines, columns, title) {
  const width = xOf(columns) + MARGIN;
  const height = TITLE_BAR + 2 * MARGIN + lines.length * CELL.height - 8;
  const buttons = ["#ff5f57", "#febc2e", "#28c840"].map(
    (fill, index) => `<circle cx="${MARGIN + 2 + index * 20}" cy="${TITLE_BAR / 2}" r="6" fill="${fill}"/>`,
  );
  const rows = lines.map((line, row) =>
    wordsOf(line)
      .map((word) => drawWord(word, row))
      .join(""),
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="${FONTS}" font-size="14" role="img">
<title>Flotilla's terminal chat, with five sub-agents at work in the fleet list</title>
<rect x="0.5" y="0.5" width="${width - 1}" height="${height - 1}" rx="10" fill="${THEME.back}" stroke="${THEME.edge}"/>
<path d="M1 ${TITLE_BAR}V10a9 9 0 0 1 9-9H${width - 10}a9 9 0 0 1 9 9V${TITLE_BAR}z" fill="${THEME.bar}"/>
${buttons.join("")}
<text x="${width / 2}" y="${TITLE_BAR / 2 + 4}" text-anchor="middle" font-size="13" fill="${THEME.dim}">${escaped(title)}</text>
${rows.filter(Boolean).join("\n")}
</svg>
`;
}
