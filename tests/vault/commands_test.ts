import assert from "node:assert/strict";
import * as fc from "fast-check";
import { classifyLine } from "../../src/vault/authority/commands.ts";
import { parseShell } from "../../src/vault/authority/shell.ts";
import { SEEDED } from "../support/properties.ts";

function capabilitiesOf(line: string): string[] {
  const effects = classifyLine(line).flatMap((step) => step.effects);
  return [...new Set(effects.map(({ capability }) => capability))].sort();
}

const CASES = {
  "": ["git status", "git -C 'a b' rev-parse HEAD 2>&1", "cd src && pwd; ps aux >/dev/null # rm x"],
  "shell_command": [
    ...["ps-kill.sh", "./ps", "PATH=. ps", "pwd > file", "git -c core.fsmonitor=x status"],
    ...[
      "cat docs/deploy.md",
      "echo 'git push'",
      "git commit -m 'rm deploy'",
      "[ -f x ] && ls *.ts",
    ],
    "git commit -m \"$(cat <<'EOF'\nDon't git push (yet)\nEOF\n)\"",
  ],
  "git_push": [
    "git push",
    "git -C x push",
    "/usr/bin/GIT  'pu'\\sh",
    "git \\\n push",
    "id $(git push)",
  ],
  "git_push shell_command": [
    ...["git add . && git push", "sudo -u me git push", "bash -lc 'cd x; git push'"],
    ...["cat <<EOF\n`git push`\nEOF", "for a in 1; do git push; done", "ssh host git push"],
  ],
  "pull_request_merge": ["gh pr merge 3", "curl -X PUT https://api.test/repos/a/b/pulls/3/merge"],
  "deployment": [
    ...["kubectl -n prod apply -f x", "terraform apply", "docker compose -f x up"],
    ...["./deploy.sh", "npm run deploy:prod"],
  ],
  "secret_access": ["op read op://a/b", "bws secret get 1", "kubectl get secret x"],
  "destructive_command": ["rm -rf x", "mkfs.ext4 x", "git reset --hard", "git clean -f"],
  "destructive_command shell_command": ["find . -exec rm {} \\;", "ls | xargs rm"],
  "deployment destructive_command git_push": ["git push; make deploy || rm x"],
  "unknown_tool_side_effect": ["$TOOL push", "git $VERB", "gi? push", "echo 'open", "{git,push}"],
  "shell_command unknown_tool_side_effect": ["echo git push | sh", 'eval "$X"', 'sh -c "$X"'],
};

Deno.test("a line needs the capabilities of every command in it", () => {
  for (const [expected, lines] of Object.entries(CASES)) {
    for (const line of lines) assert.equal(capabilitiesOf(line).join(" "), expected, line);
  }
});

const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

Deno.test("a push is found however it is spelled, chained or wrapped", async () => {
  const spelled = (word: string) =>
    fc.tuple(
      ...[...word].map((letter) =>
        fc.constantFrom(letter, `'${letter}'`, `"${letter}"`, `\\${letter}`)
      ),
    )
      .map((letters) => letters.join(""));
  const wrappers = fc.constantFrom(
    (line) => `pwd && ${line}`,
    (line) => `${line} | cat`,
    (line) => `id # it's\n${line}`,
    (line) => `(${line})`,
    (line) => `{ ${line}; }`,
    (line) => `if true; then ${line}; fi`,
    (line) => `echo "$(${line})"`,
    (line) => `cat <(${line})`,
    (line) => `X=$(${line}) pwd`,
    (line) => `env A=b sh -c ${quote(line)}`,
    (line) => `eval ${quote(line)}`,
  );
  const options = fc.constantFrom(" ", "\t-C . ", " --no-pager ", " 2>&1 ");
  await fc.assert(
    fc.property(
      spelled("git"),
      options,
      spelled("push"),
      fc.array(wrappers, { maxLength: 4 }),
      (git, options, push, wraps) => {
        const line = wraps.reduce((line, wrap) => wrap(line), git + options + push);
        assert.ok(capabilitiesOf(line).includes("git_push"), line);
      },
    ),
    SEEDED,
  );
});

Deno.test("quoted text stays one word, and no line makes the classifier throw", async () => {
  const text = fc.string({
    unit: fc.constantFrom(..."ab \t\n;&|()<>'\"\\`$#{}*=-2", "<<", "$(", "rm "),
  });
  await fc.assert(
    fc.property(fc.array(text), text, (words, noise) => {
      const line = `echo ${words.map(quote).join(" ")}`;
      assert.deepEqual(parseShell(line).map((command) => command.words), [["echo", ...words]]);
      assert.deepEqual(capabilitiesOf(line), ["shell_command"]);
      assert.notDeepEqual(capabilitiesOf(`rm x\n${noise}`), []);
    }),
    SEEDED,
  );
  for (const huge of ["$(".repeat(50_000), "x".repeat(2_000_000), "sudo ".repeat(50_000)]) {
    assert.ok(capabilitiesOf(huge).includes("unknown_tool_side_effect"));
  }
});
