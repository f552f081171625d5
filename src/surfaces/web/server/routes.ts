import { setMaxListeners } from "node:events";
import { Hono } from "hono";
import { oneLine } from "../../../text/index.ts";
import { agentRoutes } from "./agents.ts";
import type { Backend } from "./backend.ts";
import { answerWith, HttpError, isExpected } from "./errors.ts";
import { folderRoutes } from "./folders.ts";
import { ownHostOnly, ownOriginOnly, requireToken, securityHeaders } from "./guards.ts";
import { pageRoutes } from "./page.ts";
import { sessionRoutes } from "./sessions.ts";
import { setupRoutes } from "./setup.ts";

export function routes(backend: Backend, token: string, stopping: AbortSignal): Hono {
  setMaxListeners(0, stopping);
  const api = new Hono()
    .use(ownOriginOnly, requireToken(token), (context, next) => {
      context.header("Cache-Control", "no-store");
      return next();
    })
    .route("/sessions", sessionRoutes(backend, stopping))
    .route("/agents", agentRoutes(backend.agents))
    .route("/setup", setupRoutes(backend.models))
    .route("/", folderRoutes(backend))
    .all("*", noSuchRoute);

  return new Hono()
    .use(securityHeaders, ownHostOnly)
    .route("/api", api)
    .route("/", pageRoutes())
    .all("*", noSuchRoute)
    .onError((error, context) => {
      if (isExpected(error)) return answerWith(context, error);
      backend.warn(error.stack ?? error.message);
      return answerWith(context, { code: "internal", message: `The server failed: ${error.message}` });
    });
}

function noSuchRoute({ req }: { req: { method: string; path: string } }): never {
  throw new HttpError("not-found", `Nothing answers ${req.method} ${oneLine(req.path, 100)}.`);
}
