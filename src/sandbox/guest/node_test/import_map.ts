/** The name of the global symbol under which the guest offers its `node:test`. */
export const TEST_API = "satchel.node:test";

const NAMES =
  "test, it, suite, describe, before, after, beforeEach, afterEach, mock, skip, todo, only";

const MODULE = `const api = globalThis[Symbol.for("${TEST_API}")]();
export default api;
export const { ${NAMES} } = api;`;

/** Sends `import "node:test"` there. Data URLs need no file, and so no grant. */
export const IMPORT_MAP: string = `data:application/json;base64,${
  btoa(JSON.stringify({ imports: { "node:test": `data:text/javascript;base64,${btoa(MODULE)}` } }))
}`;
