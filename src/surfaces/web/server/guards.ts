// The access token, the checks on each request, and security headers.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { FlotillaError } from "../../../protocol/index.ts";
import { messageOf } from "../../../util/index.ts";
import { HttpError } from "./errors.ts";

/** Any port, since a tunnel may have another. */
const OWN_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i;

export const securityHeaders: MiddlewareHandler = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'self'"],
    imgSrc: ["'self'", "data:"],
    objectSrc: ["'none'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
  },
  xFrameOptions: "DENY",
  strictTransportSecurity: false,
});

/** Another site's name can be made to resolve to this machine. */
export const ownHostOnly: MiddlewareHandler = ({ req }, next) => {
  if (!OWN_HOST.test(req.header("host") ?? ""))
    throw new HttpError("forbidden", "Flotilla answers only at 127.0.0.1 and localhost.");
  return next();
};

export const ownOriginOnly: MiddlewareHandler = ({ req }, next) => {
  const origin = req.header("origin");
  if (origin !== undefined && origin !== `http://${req.header("host")}`)
    throw new HttpError("forbidden", "Only Flotilla's own page may use this API.");
  return next();
};

const digestOf = (text: string): Buffer => createHash("sha256").update(text).digest();

export const requireToken =
  (token: string): MiddlewareHandler =>
  (context, next) => {
    const given = /^Bearer +(\S+)$/i.exec(context.req.header("authorization") ?? "")?.[1] ?? "";
    if (timingSafeEqual(digestOf(given), digestOf(token))) return next();
    context.header("WWW-Authenticate", "Bearer");
    throw new HttpError("unauthorized", "The token is missing or wrong. Open the link that flotilla web printed.");
  };

/** It is kept, so that an open page survives a restart of the server. */
export function tokenIn(home: string): string {
  const file = join(home, "web-token");
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    if (!existsSync(file)) writeFileSync(file, randomBytes(32).toString("base64url"), { mode: 0o600, flag: "wx" });
    chmodSync(file, 0o600);
    const token = readFileSync(file, "utf8").trim();
    if (!/^[\w-]{32,}$/.test(token)) throw new Error("it holds no token. Delete it, and a new one is made");
    return token;
  } catch (error) {
    throw new FlotillaError("storage", `${file} cannot be used: ${messageOf(error)}.`);
  }
}
