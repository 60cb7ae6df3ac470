import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

const KEY = 'muster.theme';
const NEXT = { auto: 'light', light: 'dark', dark: 'auto' } as const;
type Theme = keyof typeof NEXT;

function storedTheme(): Theme {
  const stored = localStorage.getItem(KEY);
  return stored === 'light' || stored === 'dark' ? stored : 'auto';
}

export function applyStoredTheme(): void {
  document.documentElement.dataset.theme = storedTheme();
}

export function ThemeButton(): VNode {
  const [theme, setTheme] = useState(storedTheme);
  function change(): void {
    localStorage.setItem(KEY, NEXT[theme]);
    applyStoredTheme();
    setTheme(NEXT[theme]);
  }
  return (
    <button class="quiet" onClick={change}>
      Theme: {theme}
    </button>
  );
}
