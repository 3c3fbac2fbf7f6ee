/** Text that holds a password. A Map reaches a child process whole, and is `{}` in JSON, and so in logs and the store. */
export type Secret = ReadonlyMap<"text", string>;

export function conceal(text: string): Secret {
  return new Map([["text", text]]);
}

export function reveal(secret: Secret | undefined): string {
  return secret?.get("text") ?? "";
}

/** A driver or a server may quote the URL that it was given, or the password in it. */
export function redact(message: string, url: Secret | undefined): string {
  if (!url) return message;
  const { href, password, searchParams } = new URL(reveal(url));
  const forms = [reveal(url), href, password, unescaped(password), searchParams.get("password") ?? ""];
  return forms.filter(Boolean).reduce((text, form) => text.replaceAll(form, "***"), message);
}

/** A `%` that starts no escape stands for itself. */
export function unescaped(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
