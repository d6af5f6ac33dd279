import type { Shelf } from "../store.js";

const DATABASE = "tilec";
const TABLE = "shelf";
/** A database that another page has locked may never answer. */
const PATIENCE_MS = 5000;

/** A shelf in IndexedDB. Keys are a release and a name, and those of other releases are thrown out. */
export function databaseShelf(release: string): Shelf {
  const opened = open(release);
  // Each use meets the failure, if there is one, and takes it for a miss.
  opened.catch(() => {});
  const table = async (mode: IDBTransactionMode): Promise<IDBObjectStore> =>
    (await opened).transaction(TABLE, mode).objectStore(TABLE);
  return {
    read: async (name) => resultOf((await table("readonly")).get([release, name])),
    async write(name, text) {
      const shelf = await table("readwrite");
      shelf.put(text, [release, name]);
      await endOf(shelf.transaction);
    },
  };
}

async function open(release: string): Promise<IDBDatabase> {
  const request = indexedDB.open(DATABASE);
  request.onupgradeneeded = () => request.result.createObjectStore(TABLE);
  const database = await Promise.race([
    resultOf(request),
    new Promise<never>((_, reject) => setTimeout(reject, PATIENCE_MS)),
  ]);
  database.onversionchange = () => database.close();
  const table = database.transaction(TABLE, "readwrite").objectStore(TABLE);
  // A list sorts after every text.
  table.delete(IDBKeyRange.upperBound([release]));
  table.delete(IDBKeyRange.lowerBound([release, []]));
  return database;
}

/** A page that is left before this loses what it wrote, and only now does a full disk show. */
function endOf(transaction: IDBTransaction): Promise<void> {
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve();
    transaction.onabort = () => reject(transaction.error);
  });
}

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
