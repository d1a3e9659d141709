import { effect, signal } from "@preact/signals";

const key = "pir-theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (system.matches ? "dark" : "light");

export const theme = signal(localStorage.getItem(key) ?? systemTheme());

/** A choice is remembered only while it differs from the system's. */
export function toggleTheme(): void {
  theme.value = theme.peek() === "dark" ? "light" : "dark";
  if (theme.peek() === systemTheme()) {
    localStorage.removeItem(key);
  } else {
    localStorage.setItem(key, theme.peek());
  }
}

system.addEventListener("change", () => {
  theme.value = localStorage.getItem(key) ?? systemTheme();
});

effect(() => {
  document.documentElement.style.colorScheme = theme.value;
});
