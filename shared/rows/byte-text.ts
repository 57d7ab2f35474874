// "Byte text" has one character for each byte of a text's UTF-8. JSON's own signs are all ASCII, so a file's cells can
// reach a RECORD this way without being decoded and encoded again.
import { isUtf8 } from "node:buffer";

export function byteText(text: string): string {
  return /[^ -~]/.test(text) ? Buffer.from(text).toString("latin1") : text;
}

/** The result is a copy, which does not keep the block that it was cut from in memory. */
export function plainText(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

/** Such a copy that is still byte text. */
export function detached(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString("latin1");
}

/** Puts U+FFFD in place of broken bytes, which JSON can't carry. */
export function wellFormed(bytes: Buffer): Buffer {
  return isUtf8(bytes) ? bytes : Buffer.from(bytes.toString());
}

/** The same for half of a surrogate pair, as in a title that Yandex has cut. */
export function wellFormedText(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "\ufffd");
}
