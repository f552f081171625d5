// The addresses of servers, as people type them and as they are shown.

const OLLAMA_PORT = 11434;

/** In a settings file, `${NAME}` would stand for a variable. */
export const namesVariable = (text: string): boolean => text.includes("${");

/** A URL in the settings may hold a password. */
export const shownUrl = (baseUrl: string): string => baseUrl.replace(/(?<=^\w+:\/\/)[^/]*@/, "");

const hasScheme = (text: string): boolean => text.includes("://");

/** Takes `host:port`, a base URL, or the URL of one of its routes. */
export function baseUrlOf(typed: string): string | undefined {
  const text = hasScheme(typed) ? typed : `http://${typed}`;
  if (!/^https?:/i.test(text) || !URL.canParse(text) || namesVariable(text)) return undefined;
  const { origin, pathname } = new URL(text);
  return origin + (pathname.replace(/(\/chat\/completions|\/models)?\/*$/, "") || "/v1");
}

/** `OLLAMA_HOST` may leave out the host or the port, or name the address that the server listens on. */
export function ollamaUrl(variable = ""): string {
  const host = variable.trim().replace(/(?<=^|\/\/)(0\.0\.0\.0|\[::\])|^(?=:|$)/, "127.0.0.1");
  const address = hasScheme(host) || /:\d+(\/|$)/.test(host) ? host : host.replace(/\/|$/, `:${OLLAMA_PORT}$&`);
  return baseUrlOf(address) ?? ollamaUrl();
}
