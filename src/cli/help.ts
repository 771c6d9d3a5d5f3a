import { UsageError } from "../core/errors.ts";
import { COMMANDS } from "./commands.ts";
import type { Command } from "./specs/command.ts";
import { didYouMean } from "./suggest.ts";
import { columns, paint } from "./terminal.ts";

/** Prints the help that `name` asks for. Throws when it is neither a command nor a call for help. */
export function showHelp(name: string | undefined, args: string[]): number {
  const asksForHelp = name === undefined || ["help", "--help", "-h"].includes(name);
  const topic = asksForHelp ? args[0] : name;
  const command = COMMANDS.find((command) => command.name === topic);
  if (topic !== undefined && command === undefined) {
    const hint = didYouMean(topic, [...COMMANDS.map(({ name }) => name), "--help", "--version"]);
    throw new UsageError(`There is no command ${JSON.stringify(topic)}.${hint}`);
  }
  console.log(command ? commandHelp(command) : overview());
  return 0;
}

function overview(): string {
  return [
    "Satchel gives Hermes Agent a JavaScript sandbox, web-UI plugins, mail, rooms and memory.",
    section("Usage", "  satchel COMMAND [ARGS...]\n  satchel COMMAND --help\n  satchel --version"),
    section("Commands", columns(COMMANDS.map(({ name, summary }) => [name, summary]))),
  ].join("\n\n");
}

function commandHelp({ name, summary, usage, flags, examples }: Command): string {
  const rows = Object.entries(flags);
  return [
    `${summary}.`,
    section("Usage", usage.map((line) => `  satchel ${name} ${line}`.trimEnd()).join("\n")),
    ...rows.length > 0 ? [section("Flags", columns(rows))] : [],
    section("Examples", examples.map((line) => `  ${line}`).join("\n")),
  ].join("\n\n");
}

function section(title: string, body: string): string {
  return `${paint("bold", `${title}:`)}\n${body}`;
}
