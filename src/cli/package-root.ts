/** The path holds both for this file and for its bundle. */
export const PACKAGE_ROOT = new URL("../../", import.meta.url);
