import { commandsBelow } from './command-tree.ts';
import { commandsPage } from './commands-page.ts';
import { resourcesPage } from './resources-page.ts';
import { settingsPage } from './settings-page.ts';

/** The generated pages, by their paths. */
export async function references(): Promise<Record<string, string>> {
  const commands = await commandsBelow([]);
  return {
    'docs/reference/commands.md': commandsPage(commands),
    'docs/reference/settings.md': settingsPage(commands),
    'docs/reference/resources.md': resourcesPage(),
  };
}
