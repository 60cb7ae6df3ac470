import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Notice } from '../parts/page.tsx';
import { sentence } from '../words.ts';

interface Props {
  readonly refusal: string | undefined;
  readonly onToken: (token: string) => void;
}

export function SignIn({ refusal, onToken }: Props): VNode {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    document.title = 'Sign in · Muster';
    input.current?.focus();
  }, []);
  return (
    <main class="alone">
      <form
        class="card"
        onSubmit={(event) => {
          event.preventDefault();
          onToken(input.current?.value.trim() ?? '');
        }}
      >
        <h1 class="brand">
          <img src="console/icon.svg" alt="" /> Sign in to Muster
        </h1>
        {refusal !== undefined && (
          <Notice look="bad" title="Not signed in.">
            {sentence(refusal)}
          </Notice>
        )}
        <label>
          Token
          {/* A header can hold nothing but printable ASCII. */}
          <input
            ref={input}
            type="password"
            required
            pattern="\s*[!-~]+\s*"
            autocomplete="off"
            placeholder="muster_…"
          />
        </label>
        <button class="primary">Sign in</button>
        <p class="faint">
          Get one from <code>muster token create</code>. It is kept until this tab closes.
        </p>
      </form>
    </main>
  );
}
