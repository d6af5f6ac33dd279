const missing = (process.env.TILEC_TESTS_WITHOUT ?? "").split(",");

/**
 * What this machine can test, for `describe.runIf`. Only `npm test` ever finds something missing, and it says so;
 * under bare vitest, a test that lacks its adapter or browser fails.
 */
export const machineHas = {
  webgpu: !missing.includes("webgpu"),
  browser: !missing.includes("browser"),
  python: !missing.includes("python"),
  webRuntimes: !missing.includes("webRuntimes"),
};
