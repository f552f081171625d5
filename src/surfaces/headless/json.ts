/** JSON leaves these control codes raw, and a terminal may act on them. */
export const toJson = (value: object): string =>
  JSON.stringify(value).replace(
    /[\x7f-\x9f\u2028\u2029]/g,
    (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
