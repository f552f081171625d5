// The user's messages and steers, with the images that they bring or name.
import {
  type Agent,
  hasImageName,
  type ImageRef,
  type ImageUpload,
  MAX_IMAGES_A_MESSAGE,
  mainOf,
  misuse,
  TOO_MANY_IMAGES,
} from "../../protocol/index.ts";
import { mentionsIn } from "../../text/index.ts";
import { permissionsOf, type SessionServices, steerAgent, tellMain, type UserMessage } from "../fleet/index.ts";
import { checkFits } from "../loop/index.ts";
import { mentionedFile } from "../policy/index.ts";
import { keepImage, keepImageAt } from "../workspace/index.ts";

type Typed = Omit<UserMessage, "images"> & { images?: ImageUpload[] };

export async function sendMessage(services: SessionServices, typed: Typed, signal: AbortSignal): Promise<void> {
  const { setup, ledger } = services;
  setup.models.check(ledger.state);
  return withImages(services, mainOf(ledger.state), typed, (message) => tellMain(services, message, signal));
}

export const sendSteer = (services: SessionServices, agent: Agent, typed: Typed): Promise<string> =>
  withImages(services, agent, typed, (message) => steerAgent(services, agent, message));

/** With no image nothing is awaited, so that messages keep their order. */
async function withImages<Result>(
  services: SessionServices,
  reader: Agent,
  { images: uploads = [], ...typed }: Typed,
  deliver: (message: UserMessage) => Result | Promise<Result>,
): Promise<Result> {
  const { blobs } = services.workspaces;
  const { paths, remarks } = imagesNamedIn(services, reader, typed.text);
  if (uploads.length + paths.length > MAX_IMAGES_A_MESSAGE) throw misuse(TOO_MANY_IMAGES);
  const images: ImageRef[] = [];
  for (const { name, data } of uploads) images.push(await keepImage(blobs, name, Buffer.from(data, "base64")));
  for (const path of paths) images.push(await keepImageAt(blobs, path));
  const text = typed.text.trim() ? typed.text : images.map(({ name }) => name).join(", ");
  const expansion = [typed.expansion ?? [], remarks].flat().join("\n\n") || undefined;
  checkFits(text + (expansion ?? ""), services.agents.configFor(reader), images);
  return deliver({ ...typed, text, expansion, images: images.length > 0 ? images : undefined });
}

/** A message may hold piped or pasted text, so it attaches only what its reader could read unasked. */
function imagesNamedIn(services: SessionServices, reader: Agent, text: string) {
  const found = mentionsIn(text)
    .filter(hasImageName)
    .flatMap((name) => mentionedFile(permissionsOf(services, reader.id), name) ?? []);
  return {
    paths: found.flatMap(({ path, remark }) => (remark ? [] : path)),
    remarks: found.flatMap(({ remark }) => remark ?? []),
  };
}
