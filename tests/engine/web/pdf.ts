/** A PDF with a page for each content stream. */
export function pdfOf(streams: (string | Buffer)[], filter = ""): Buffer {
  const resources = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>";
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${streams.length}/Kids[${streams.map((_, page) => `${3 + 2 * page} 0 R`).join(" ")}]>>`,
    ...streams.flatMap((stream, page) => [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]${resources}/Contents ${4 + 2 * page} 0 R>>`,
      `<</Length ${stream.length}${filter}>>\nstream\n${stream.toString("latin1")}\nendstream`,
    ]),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF`, "latin1");
}

export const writing = (text: string) => `BT /F 12 Tf 50 700 Td (${text}) Tj ET`;
