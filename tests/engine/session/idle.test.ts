import { join } from "node:path";
import sharp from "sharp";
import { expect, onTestFinished, test } from "vitest";
import { openSession } from "../../../src/engine/index.ts";
import { openWorld } from "../../support/cli.ts";

test("a session is not idle while it reads the image of a message", async () => {
  const { home, cwd, env } = await openWorld({ scripts: { main: [{ text: "Seen." }] } });
  const session = await openSession({ home: join(home, ".flotilla"), cwd, env });
  onTestFinished(() => session.close());
  const png = await sharp({ create: { width: 9, height: 9, channels: 3, background: "red" } })
    .png()
    .toBuffer();
  void session.request({ type: "message", text: "Look", images: [{ name: "a.png", data: png.toString("base64") }] });
  await session.until(() => session.isIdle);
  expect(session.state.agents[session.state.mainId].runs).toMatchObject([{ status: "completed" }]);
});
