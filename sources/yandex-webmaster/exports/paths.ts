import { unescape as percentDecoded } from "node:querystring";

/** The exact paths of these addresses, spelled as Yandex lists them. A page that is listed twice counts once. */
export function pathsOf(urls: string[]): string[] {
  const paths = urls.map((url) => url.replace(/^https?:\/\/[^/?#]*|#.*$/gi, "").replace(/^(?!\/)/, "/")).sort();
  const sameLetters = (path: string): string => encodedPath(path).replace(/%\w\w/g, (code) => code.toUpperCase());
  return [...new Map(paths.map((path) => [sameLetters(path), path])).values()];
}

/** Encodes what may not stand in a URL, and leaves what is encoded already. */
export function encodedPath(path: string): string {
  return path.replace(/[^!-~]+/g, (text) => Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&"));
}

/** Finds the ordered path that a file means. Nobody knows whether Yandex encodes or decodes it there. */
export function pathFinder(ordered: readonly string[]): (spelled: string) => string | undefined {
  return (spelled) => {
    if (ordered.includes(spelled)) return spelled;
    const meanings = [percentDecoded(spelled), spelled];
    const alike = ordered.filter((path) => meanings.includes(percentDecoded(path)));
    return alike.length === 1 ? alike[0] : undefined;
  };
}
