import { type Document, parseDocument } from "yaml";
import { messageOf, UserError } from "./errors.ts";
import { withoutBom } from "./files.ts";

/** The data in a config. `reviver` is as for `JSON.parse`. */
export function configData(
  text: string,
  path: string,
  reviver?: (key: unknown, value: unknown) => unknown,
): unknown {
  const document = parseConfig(text, path);
  try {
    return document.toJS({ reviver });
  } catch (cause) {
    throw new UserError(`${path} is not valid YAML: ${messageOf(cause)}. Mend that.`, { cause });
  }
}

/** Parses YAML as Hermes does: version 1.1, where `yes` is true and a repeated key's last value wins. */
export function parseConfig(text: string, path: string): Document.Parsed {
  const document = parseDocument(withoutBom(text), {
    version: "1.1",
    uniqueKeys: false,
    logLevel: "error",
  });
  const [error] = document.errors;
  if (error === undefined) return document;
  // The parser's own message quotes the line, which may hold a credential.
  const reason = error.message.split(/ at line |\n/)[0];
  throw new UserError(
    `${path} is not valid YAML at line ${error.linePos?.[0].line}: ${reason}. Mend that line.`,
  );
}
