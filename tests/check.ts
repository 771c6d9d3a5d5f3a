/** `deno task check`: formatters and linters on all code, type checkers on the source. */
import { join } from "node:path";
import { prepareVenv, succeeds, VENV } from "./support/setup.ts";

if (!await prepareVenv()) Deno.exit(1);

const deno = Deno.execPath();
const [ruff, mypy] = ["ruff", "mypy"].map((name) => join(VENV, "bin", name));
const ruffFlags = ["--no-cache", "--config=tests/pyproject.toml", "src", "tests"];
const commands = [
  [deno, "fmt", "--check"],
  [deno, "lint"],
  [deno, "check", "--quiet", "src", "build.ts"],
  [ruff, "format", "--check", ...ruffFlags],
  [ruff, "check", ...ruffFlags],
  [mypy, "--config-file=tests/pyproject.toml", `--cache-dir=${VENV}/mypy`, "src/hermes"],
];
for (const command of commands) if (!await succeeds(command)) Deno.exitCode = 1;
