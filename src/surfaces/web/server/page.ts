// The app's files. They hold no data, so they need no token.
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import { compress } from "hono/compress";

export function pageRoutes(): Hono {
  const page = fileURLToPath(import.meta.resolve("#web-page"));
  return new Hono()
    .use(compress(), async (context, next) => {
      await next();
      // Every file but the page has its content's hash in its name.
      const isHashed = context.res.ok && /-[\w-]{8}\.\w+$/.test(context.req.path) && !isPage(context.res);
      context.header("Cache-Control", isHashed ? "public, max-age=31536000, immutable" : "no-cache");
    })
    .get("*", serveStatic({ root: dirname(page) }), serveStatic({ path: page }));
}

const isPage = ({ headers }: Response): boolean => /^text\/html/.test(headers.get("content-type") ?? "");
