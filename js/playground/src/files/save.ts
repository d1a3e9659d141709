/** A browser reads a download's URL some time after the click. */
const urlLifetimeMs = 60_000;

export function save(file: File): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), urlLifetimeMs);
}
