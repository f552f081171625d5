// AWS's request signature (SigV4) and its binary event stream.
import { createHash, createHmac } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { crc32 } from "node:zlib";

export const AWS_KEYS = { accessKeyId: "test-access-key", secretAccessKey: "test-secret-key" };

const AUTHORIZATION =
  /^AWS4-HMAC-SHA256 Credential=([^/]+)\/(\d{8}\/[a-z0-9-]+\/bedrock\/aws4_request), ?SignedHeaders=([a-z0-9;-]+), ?Signature=([0-9a-f]{64})$/;
const STRING_HEADER = 7;

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
const hmac = (key: Buffer, text: string) => createHmac("sha256", key).update(text).digest();

export function isSigned(headers: IncomingHttpHeaders, path: string, body: string) {
  const [, keyId, scope = "", signedHeaders = "", signature] = AUTHORIZATION.exec(headers.authorization ?? "") ?? [];
  const names = signedHeaders.split(";");
  const date = String(headers["x-amz-date"]);
  if (keyId !== AWS_KEYS.accessKeyId || !names.includes("host") || !scope.startsWith(date.slice(0, 8))) return false;
  // The path is encoded once more for signing, so the `%3A` of a model's id becomes `%253A`.
  const signedPath = path.split("/").map(encodeURIComponent).join("/");
  const lines = names.map((name) => `${name}:${String(headers[name]).replace(/\s+/g, " ")}`);
  const request = ["POST", signedPath, "", ...lines, "", signedHeaders, sha256(body)].join("\n");
  const key = scope.split("/").reduce(hmac, Buffer.from(`AWS4${AWS_KEYS.secretAccessKey}`));
  return hmac(key, ["AWS4-HMAC-SHA256", date, scope, sha256(request)].join("\n")).toString("hex") === signature;
}

function unsigned(value: number, bytes: number) {
  const buffer = Buffer.alloc(bytes);
  buffer.writeUIntBE(value, 0, bytes);
  return buffer;
}

const sized = (text: string, bytes: number) => [unsigned(Buffer.byteLength(text), bytes), Buffer.from(text)];
const withChecksum = (...pieces: Buffer[]) => Buffer.concat([...pieces, unsigned(crc32(Buffer.concat(pieces)), 4)]);

export function frame(kind: "event" | "exception", type: string, fields: object) {
  const named = { [`:${kind}-type`]: type, ":content-type": "application/json", ":message-type": kind };
  const headers = Buffer.concat(
    Object.entries(named).flatMap(([name, value]) => [
      ...sized(name, 1),
      unsigned(STRING_HEADER, 1),
      ...sized(value, 2),
    ]),
  );
  // Bedrock pads its events with a field that means nothing.
  const payload = Buffer.from(JSON.stringify(kind === "event" ? { ...fields, p: "abcdefgh" } : fields));
  const prelude = withChecksum(unsigned(headers.length + payload.length + 16, 4), unsigned(headers.length, 4));
  return withChecksum(prelude, headers, payload);
}
