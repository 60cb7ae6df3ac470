import { messageOf, SECOND } from '@muster/contracts/core';
import type { Caller } from '@muster/domain/model';
import { sleep } from '@muster/sdk/client/stream';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Api, ApiError } from './data/api.ts';
import { SessionContext, type Session } from './data/session.ts';
import { Placeholder } from './parts/page.tsx';
import { Shell } from './shell.tsx';
import { SignIn } from './views/sign-in.tsx';
import { sentence } from './words.ts';

const TOKEN_KEY = 'muster.token';

type Stage =
  | { readonly name: 'asking'; readonly api: Api; readonly trouble?: string }
  | { readonly name: 'signed-out'; readonly refusal?: string }
  | { readonly name: 'signed-in'; readonly session: Session };

/** Finds out who the visitor is. A gateway without credentials knows everyone, so it never asks for a token. */
export function App(): VNode {
  const [stage, setStage] = useState<Stage>(() => asking(sessionStorage.getItem(TOKEN_KEY) ?? undefined));
  const api = stage.name === 'asking' ? stage.api : stage.name === 'signed-in' ? stage.session.api : undefined;

  function signOut(refusal?: string): void {
    sessionStorage.removeItem(TOKEN_KEY);
    setStage({ name: 'signed-out', refusal });
  }

  async function identify(api: Api, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        const caller = await api.get<Caller>('v1/whoami', signal);
        if (api.token !== undefined) sessionStorage.setItem(TOKEN_KEY, api.token);
        return setStage({ name: 'signed-in', session: { api, caller } });
      } catch (error) {
        const status = error instanceof ApiError ? error.status : 0;
        if (status === 401) return;
        if (status === 403) return signOut(messageOf(error));
        setStage({ name: 'asking', api, trouble: messageOf(error) });
      }
      await sleep(SECOND, signal);
    }
  }

  useEffect(() => {
    if (!api) return undefined;
    const scope = new AbortController();
    const onRefusal = (event: Event): void =>
      signOut(api.token === undefined ? undefined : (event as CustomEvent<string>).detail);
    api.events.addEventListener('refused', onRefusal, { signal: scope.signal });
    void identify(api, scope.signal);
    return () => scope.abort();
  }, [api]);

  switch (stage.name) {
    case 'asking':
      return (
        <main class="alone">
          <Placeholder title="Connecting…">{stage.trouble && `${sentence(stage.trouble)} Trying again.`}</Placeholder>
        </main>
      );
    case 'signed-out':
      return <SignIn refusal={stage.refusal} onToken={(token) => setStage(asking(token))} />;
    case 'signed-in':
      return (
        <SessionContext.Provider value={stage.session}>
          <Shell onSignOut={() => signOut()} />
        </SessionContext.Provider>
      );
  }
}

const asking = (token: string | undefined): Stage => ({ name: 'asking', api: new Api(token) });
