export function manifestOf(changes = {}) {
  return {
    manifestVersion: 1,
    id: "demo",
    name: "Demo",
    version: "1.0.0",
    entry: "src/index.js",
    ...changes,
  };
}

/** The files of a plugin whose entry is `code`. */
export function pluginFiles(code = "export function activate() {}", changes = {}) {
  const manifest = manifestOf(changes);
  return { "plugin.json": JSON.stringify(manifest, null, 2), [manifest.entry]: code };
}
