// Finds the credentials among settings, and keeps them out of messages.

/** `name` is in lower case. */
export const isSecretHeader = (name: string): boolean => /auth|key|token|secret/.test(name);

export function secretsOf({ apiKey, headers = {} }: { apiKey?: string; headers?: Record<string, string> }): string[] {
  const tokens = Object.entries(headers).flatMap(([name, value]) =>
    isSecretHeader(name) ? value.split(" ").slice(-1) : [],
  );
  return apiKey ? [apiKey, ...tokens] : tokens;
}

/** Finds a key by its start, because a long message is cut and the key with it. */
export function redact(text: string, keys: readonly string[] = []): string {
  const starts = keys.flatMap((key) => (key.length < 8 ? [] : key.slice(0, 8)));
  return text.replace(/[!-~]+/g, (word) => (starts.some((start) => word.includes(start)) ? "[the key]" : word));
}
