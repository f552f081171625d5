// Access checks and security headers.
import { createHash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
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
