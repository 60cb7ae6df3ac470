import { render } from 'preact';
import { App } from './app.tsx';
import { applyStoredTheme } from './parts/theme.tsx';

applyStoredTheme();
render(<App />, document.body);
