// The system's clipboard, through the programs that each system has for it.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { type ImageUpload, MAX_IMAGE_BYTES } from "../../../protocol/index.ts";
import { counted, plainText } from "../../../text/index.ts";
import { systemCodeOf } from "../../../util/index.ts";
import type { Screen } from "../tty/screen.ts";

type Program = readonly [name: string, ...args: string[]];

interface Clipboard {
  /** What to install if its programs are missing. */
  needs: string;
  /** Takes the text on its standard input. */
  write: Program;
  /** Prints a PNG, which `decode` turns into bytes if it is not that already. */
  readImage: Program;
  decode?(printed: string): Buffer;
}

const TIMEOUT_MS = 5000;
const PNG_SIGNATURE = "89504e47";

const powerShell = (script: string): Program => ["powershell.exe", "-NoProfile", "-STA", "-Command", script];

const MACOS: Clipboard = {
  needs: "osascript",
  write: ["pbcopy"],
  readImage: ["osascript", "-e", "the clipboard as «class PNGf»"],
  decode: (printed) => Buffer.from(/PNGf([\da-f]+)/i.exec(printed)?.[1] ?? "", "hex"),
};
const WINDOWS: Clipboard = {
  needs: "PowerShell",
  write: powerShell("[Console]::InputEncoding = [Text.Encoding]::UTF8; Set-Clipboard ([Console]::In.ReadToEnd())"),
  readImage: powerShell(
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $png = New-Object IO.MemoryStream; " +
      "[Windows.Forms.Clipboard]::GetImage().Save($png, [Drawing.Imaging.ImageFormat]::Png); " +
      "[Convert]::ToBase64String($png.ToArray())",
  ),
  decode: (printed) => Buffer.from(printed, "base64"),
};
const WAYLAND: Clipboard = {
  needs: "wl-clipboard",
  write: ["wl-copy"],
  readImage: ["wl-paste", "--type", "image/png"],
};
const X11: Clipboard = {
  needs: "xclip",
  write: ["xclip", "-selection", "clipboard"],
  readImage: ["xclip", "-selection", "clipboard", "-t", "image/png", "-o"],
};

function clipboards(): Clipboard[] {
  const { platform, env } = process;
  return [
    platform === "darwin" && MACOS,
    (platform === "win32" || env.WSL_DISTRO_NAME) && WINDOWS,
    env.WAYLAND_DISPLAY && WAYLAND,
    env.DISPLAY && X11,
  ].flatMap((clipboard) => clipboard || []);
}

/** Resolves with what to tell the user. Over SSH only the terminal reaches the right clipboard, so both ways are used. */
export async function copy(screen: Screen, foreign: string): Promise<string> {
  const text = plainText(foreign);
  const amount = counted(text.length, "character");
  screen.copy(text);
  for (const { write } of clipboards()) {
    const [name, ...args] = write;
    // xclip and wl-copy leave a process behind that holds the text, and would hold a pipe open too.
    const child = spawn(name, args, { stdio: ["pipe", "ignore", "ignore"], timeout: TIMEOUT_MS, detached: true });
    child.stdin.on("error", () => {}).end(text);
    await once(child, "exit").catch(() => {});
    if (child.exitCode === 0) return `Copied ${amount} to the clipboard.`;
  }
  return `Copied ${amount}, if this terminal lets programs set the clipboard.`;
}

export async function clipboardImage(): Promise<ImageUpload> {
  const all = clipboards();
  const missing: string[] = [];
  for (const { needs, readImage, decode } of all) {
    const [name, ...args] = readImage;
    // Hexadecimal takes twice the room.
    const options = { encoding: "buffer", timeout: TIMEOUT_MS, maxBuffer: MAX_IMAGE_BYTES * (decode ? 2 : 1) } as const;
    try {
      const { stdout } = await promisify(execFile)(name, args, options);
      const bytes = decode?.(stdout.toString()) ?? stdout;
      if (bytes.toString("hex", 0, 4) === PNG_SIGNATURE)
        return { name: "clipboard.png", data: bytes.toString("base64") };
    } catch (error) {
      if (systemCodeOf(error) === "ENOENT") missing.push(needs);
      if (systemCodeOf(error) === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER")
        throw new Error("The clipboard's image is too large. Save a smaller copy, and paste its path.");
    }
  }
  if (all.length === 0) throw new Error("There is no clipboard here. Paste the path of an image file instead.");
  if (missing.length < all.length) throw new Error("The clipboard has no image. Copy one, or paste the path of one.");
  throw new Error(`Reading the clipboard needs ${missing.join(" or ")}. Install it, or paste the path of an image.`);
}
