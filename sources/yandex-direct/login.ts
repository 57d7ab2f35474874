/** Yandex takes a login in any case, with dots for hyphens, and as its mailbox. Direct spells it with hyphens. */
export function directLogin(typed: string): string {
  const login = typed.toLowerCase().replace(/@(yandex\.(ru|com|by|kz|ua|uz|com\.tr)|ya\.ru)$/, "");
  // A mailbox on a company's own domain is a login as it stands.
  return login.includes("@") ? login : login.replaceAll(".", "-");
}
