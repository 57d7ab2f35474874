/** Spells a login as Direct does: `Acme.Shop@ya.ru` is `acme-shop`. Yandex takes both as the same login. */
export function directLogin(typed: string): string {
  const login = typed.toLowerCase().replace(/@(yandex\.(ru|com|by|kz|ua|uz|com\.tr)|ya\.ru)$/, "");
  // A mailbox on a company's own domain is a login as it stands.
  return login.includes("@") ? login : login.replaceAll(".", "-");
}
