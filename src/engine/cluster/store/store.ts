// What a store can do. Keys are made of Flotilla's own ids and numbers, with slashes between them.

export interface Store {
  /** Undefined where there is nothing. */
  read(key: string): Promise<Buffer | undefined>;
  write(key: string, bytes: Buffer): Promise<void>;
  /** False if the key exists. Of several who try at once, exactly one succeeds. */
  create(key: string, bytes: Buffer): Promise<boolean>;
  /** The names of the keys in a folder. */
  list(folder: string): Promise<string[]>;
  /** Removes a folder with all that is in it. */
  remove(folder: string): Promise<void>;
}

/** The same store, with each call made through `wrapper`. */
export const wrapStore = (store: Store, wrapper: <Result>(call: () => Promise<Result>) => Promise<Result>): Store => ({
  read: (key) => wrapper(() => store.read(key)),
  write: (key, bytes) => wrapper(() => store.write(key, bytes)),
  create: (key, bytes) => wrapper(() => store.create(key, bytes)),
  list: (folder) => wrapper(() => store.list(folder)),
  remove: (folder) => wrapper(() => store.remove(folder)),
});
