/** Shorter secrets occur in ordinary words, and masking those would give the secret away. */
const SHORTEST_MASKED = 4;

/** Masks each secret as it is, and as a URL or JSON would spell it. */
export function redact(text: string, secrets: readonly string[]): string {
  return secrets
    .filter((secret) => secret.length >= SHORTEST_MASKED)
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length)
    .reduce((masked, secret) => masked.replaceAll(secret, "***"), text);
}
