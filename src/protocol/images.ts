// Images in a conversation. The journal holds references, and the bytes are kept by their hash.

export const MAX_IMAGE_BYTES: number = 20 * 1024 * 1024;
export const MAX_IMAGES_A_MESSAGE = 10;
export const TOO_MANY_IMAGES: string = `A message can have at most ${MAX_IMAGES_A_MESSAGE} images. Send the rest with the next.`;

/** An image as it was stored, scaled to fit a model. */
export interface ImageRef {
  hash: string;
  name: string;
  mediaType: string;
  width: number;
  height: number;
}

/** An image as a surface sends it. */
export interface ImageUpload {
  name: string;
  /** In base64. */
  data: string;
}

export const hasImageName = (path: string): boolean => /\.(png|jpe?g|webp|gif)$/i.test(path);

/** By Anthropic's rule, which is near the others'. */
export const tokensOfImages = (images: readonly ImageRef[] = []): number =>
  images.reduce((sum, { width, height }) => sum + Math.ceil(width / 28) * Math.ceil(height / 28), 0);
