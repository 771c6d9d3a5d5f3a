export const REDACTED = "[redacted]";

/** Shorter values would match ordinary words. */
const SHORTEST_KNOWN_SECRET = 8;

/** Credentials that announce themselves by their shape. Each pattern runs in linear time. */
const SHAPES = [
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)/g,
  /al_(?:live|pod|test)_[\w-]{6,}/g,
  /\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|AIza)[\w-]{16,}/g,
  /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g,
  /\bnsec1[02-9ac-hj-np-z]{58}\b/g,
  /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*/g,
  /(?<=\bBearer )[\w.~+/=-]{16,}/g,
  /(?<=:\/\/[^\s:/@]{1,100}:)[^\s/@]{1,200}(?=@)/g,
  /(?<=(?:api[_-]?key|private[_-]?key|secret|token|password|passwd)["']? ?[:=] ?["']?)[^\s"',;]{8,}/gi,
];

/** Replaces the `known` secrets, and anything shaped like a credential. */
export function redact(text: string, known: (string | undefined)[] = []): string {
  const secrets = known.filter((secret) => (secret?.length ?? 0) >= SHORTEST_KNOWN_SECRET);
  return [...secrets as string[], ...SHAPES]
    .reduce<string>((text, secret) => text.replaceAll(secret, REDACTED), text);
}
