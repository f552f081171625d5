// Images, from a message or a tool to each provider's request.
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openSession } from "flotilla-agents";
import sharp from "sharp";
import { expect, onTestFinished, test } from "vitest";
import { CLOUD_WIRES, WIRES } from "../../support/servers/index.ts";
import { calling, openWired, reading } from "../../support/wired.ts";

const picture = (width: number, height: number) =>
  sharp({ create: { width, height, channels: 3, background: "teal" } });
const PNG = await picture(40, 30).png().toBuffer();
const BASE64 = PNG.toString("base64");

/** The shapes of the providers' references. */
const PARTS = {
  anthropic: { type: "image", source: { type: "base64", media_type: "image/png", data: BASE64 } },
  openai: { type: "input_image", image_url: `data:image/png;base64,${BASE64}` },
  google: { inlineData: { mimeType: "image/png", data: BASE64 } },
  bedrock: { image: { format: "png", source: { bytes: BASE64 } } },
  compatible: { type: "image_url", image_url: { url: `data:image/png;base64,${BASE64}` } },
};
const LIKE = { azure: "openai", vertex: "google", openrouter: "compatible", ollama: "compatible" };

const imagesIn = ({ body }): Buffer[] =>
  [...JSON.stringify(body).matchAll(/;base64,([^"]+)/g)].map(([, data]) => Buffer.from(data, "base64"));

async function withPicture(options: Parameters<typeof openWired>[0]) {
  const world = await openWired(options);
  writeFileSync(join(world.cwd, "a.png"), PNG);
  return world;
}

test.each([...WIRES, ...CLOUD_WIRES])("%s gets the image of a message and that of a tool", async (wire) => {
  const { session, from } = await withPicture({ wire, scripts: { main: [calling(reading("a.png")), { text: "ok" }] } });
  expect(await session.send("What is wrong in @a.png?")).toMatchObject({ status: "completed" });
  const part = JSON.stringify(PARTS[LIKE[wire] ?? wire]);
  expect(from("main").map(({ body }) => JSON.stringify(body).split(part).length - 1)).toEqual([1, 2]);
});

test("an image is turned upright, scaled to fit, and sent in a format that every provider takes", async () => {
  const noise = sharp(randomBytes(900 * 900 * 3), { raw: { width: 900, height: 900, channels: 3 } });
  const sources = [
    picture(4000, 2000).png(),
    picture(60, 20).withMetadata({ orientation: 6 }).jpeg(),
    picture(8, 8).gif(),
    picture(8, 8).webp(),
    noise.png(),
  ];
  const images = await Promise.all(sources.map(async (source) => ({ data: await source.toBuffer() })));
  const { session, from } = await openWired({
    scripts: { main: [{ text: "ok" }] },
    provider: { contextWindow: 1_000_000 },
  });
  await session.send("", { images });
  const sent = await Promise.all(imagesIn(from("main")[0]).map((bytes) => sharp(bytes).metadata()));
  expect(sent.map(({ format, width, height, exif }) => [format, width, height, exif].join(" ").trim())).toEqual([
    "png 1568 784",
    "jpeg 20 60",
    "png 8 8",
    "webp 8 8",
    "jpeg 900 900",
  ]);
});

test("a damaged or huge image is refused by name, and nothing is sent", async () => {
  const { session, server } = await openWired();
  const whole = await sharp(randomBytes(30_000), { raw: { width: 100, height: 100, channels: 3 } })
    .png()
    .toBuffer();
  const bad = {
    "cannot be read": [whole.subarray(0, 9000), Buffer.from("text"), Buffer.alloc(0)],
    "larger than 20 MB": [Buffer.alloc(21 * 2 ** 20)],
    "is svg": [Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')],
  };
  for (const [why, all] of Object.entries(bad))
    for (const data of all)
      await expect(session.send("look", { images: [{ name: "shot.png", data }] })).rejects.toThrow(
        new RegExp(`shot.png.*${why}`),
      );
  await expect(session.send("look", { images: Array(11).fill({ data: PNG }) })).rejects.toThrow("at most 10");
  expect(server.requests).toEqual([]);
});

test("a mention obeys the read rules, and one of no file is only text", async () => {
  const settings = { permissions: { deny: ["read_file(a.png)"] } };
  const { session, from } = await withPicture({ scripts: { main: [{ text: "ok" }] }, settings });
  await session.send("See @a.png and @missing.png");
  expect([imagesIn(from("main")[0]), from("main")[0].told]).toEqual([
    [],
    expect.stringContaining("@a.png is not attached"),
  ]);
});

test.each([
  [400, "this model does not support image input", "you cannot see images"],
  [500, "image input is not supported - hint: provide the mmproj", "you cannot see images"],
  [404, "No endpoints found that support image input", "you cannot see images"],
  [400, "unknown variant `image_url`, expected `text`", "you cannot see images"],
  [400, "big is not a multimodal model", "you cannot see images"],
  [400, "Could not process image", "were withdrawn"],
])(
  "after HTTP %i, %s, the model and the user are told, and the conversation goes on",
  async (status, message, told) => {
    const main = (request) =>
      imagesIn(request).length > 0 ? { error: { status, body: { error: { message } } } } : { text: "ok" };
    const { session, from, eventsOf } = await withPicture({ scripts: { main } });
    await session.send("See @a.png");
    expect(await session.send("Go on")).toMatchObject({ status: "completed", text: "ok" });
    expect([from("main").length, from("main")[2].told]).toEqual([3, expect.stringContaining(told)]);
    expect(eventsOf("warning").filter(({ text }) => text.includes("images"))).toHaveLength(1);
  },
);

test("images are counted, outlive a restart and a fork, and only the latest 20 are sent", async () => {
  const { session, from, home, cwd, env } = await openWired({ scripts: { main: [{ text: "ok" }] } });
  const data = await picture(560, 560).png().toBuffer();
  for (const length of [10, 10, 2]) await session.send("look", { images: Array(length).fill({ data }) });
  expect(await session.command("/context")).toContain("22 images");
  const [resume] = /[\da-f-]{36}/.exec(await session.command("/fork"));
  const copy = await openSession({ home: join(home, ".flotilla"), cwd, env, resume });
  onTestFinished(() => copy.close());
  await copy.send("again");
  const last = from("main").at(-1);
  expect([imagesIn(last), last.told.match(/later images have taken/g).length]).toEqual([Array(20).fill(data), 2]);
});
