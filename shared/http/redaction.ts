/** Shorter secrets occur in ordinary words, and masking those would give the secret away. */
const SHORTEST_SECRET = 4;
/** A piece of a secret this long is masked too, as a server may quote a secret only in part. */
const SHORTEST_PIECE = 12;
const CUT = "…";

/** The start of a text that is quoted in a message. The cut is marked, so that `redact` finds a secret that it splits. */
export function excerpt(text: string, maxLength: number): string {
  return text.length > maxLength ? text.slice(0, maxLength) + CUT : text;
}

function piecesOf(secret: string): string[] {
  const length = Math.min(secret.length, SHORTEST_PIECE);
  return [
    ...Array.from({ length: secret.length - length + 1 }, (_, start) => secret.slice(start, start + length)),
    ...Array.from({ length: length - 1 }, (_, last) => secret.slice(0, last + 1) + CUT),
  ];
}

/** Masks each secret as it is, and as a URL or JSON would spell it. */
export function redact(text: string, secrets: readonly string[]): string {
  const spellings = secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)]);
  const masked = new Uint8Array(text.length);
  for (const piece of [...new Set(spellings)].flatMap(piecesOf)) {
    for (let at = text.indexOf(piece); at >= 0; at = text.indexOf(piece, at + 1)) masked.fill(1, at, at + piece.length);
  }
  return text.replace(/[\s\S]/g, (sign, at: number) => (masked[at] ? (masked[at - 1] ? "" : "***") : sign));
}
