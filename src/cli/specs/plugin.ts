import { type Command, DRY_RUN, JSON_OUTPUT, PROFILE } from "./command.ts";

export const PLUGIN_COMMAND: Command = {
  name: "plugin",
  summary: "Make a web-UI plugin, preview it, and add it to the Hermes dashboard",
  usage: [
    "create NAME [DIR] [--template basic|panel] [--id ID] [--permissions A,B] [--force]",
    "validate [DIR]",
    "build [DIR] [--out-dir DIR] [--minify]",
    "test [DIR] [--runner auto|node|vitest]",
    "pack [DIR] [--out-dir DIR]",
    "preview [DIR | FILE.hpkg] [--port PORT]",
    "install FILE.hpkg [--yes] [--dry-run]",
    "remove ID [--dry-run]",
  ],
  flags: {
    "--template NAME": "panel draws a user interface; basic, the default, has none",
    "--id ID": "The plugin's id, when it cannot be made from its name",
    "--description TEXT": "One line about the plugin",
    "--permissions A,B": "Permissions to add to the template's own",
    "--force": "Create in a folder that is not empty",
    "--out-dir DIR": "Where to write the build or the package",
    "--minify": "Make the bundle small",
    "--runner NAME": "What runs the tests",
    "--port PORT": "The preview's port; 9120 if it is free",
    "--yes": "Agree to the plugin's permissions without being asked",
    ...DRY_RUN,
    ...PROFILE,
    ...JSON_OUTPUT,
  },
  examples: [
    'satchel plugin create "Trip counter" --template panel',
    "satchel plugin preview trip-counter",
    "satchel plugin pack trip-counter",
    "satchel plugin install trip-counter/trip-counter-0.1.0.hpkg",
  ],
  needs: "all",
  load: () => import("../plugin.ts"),
};
