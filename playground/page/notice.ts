import { byId, html, show } from "./dom.js";

const NOTICE_MS = 4000;

export function notify(text: string): void {
  const notice = html("p", {}, text);
  show(byId("notice"), notice);
  setTimeout(() => notice.remove(), NOTICE_MS);
}

/** False where the browser withholds the clipboard, as it does from a page that is not served securely. */
export async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}
