import { formatTime, messageOf, parseDuration } from '@muster/contracts/core';
import { createContext, type ComponentChildren, type VNode } from 'preact';
import { useContext, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { now } from '../data/clock.ts';
import { mayWrite, useSession } from '../data/session.ts';
import { sentence } from '../words.ts';
import { Notice } from './page.tsx';

/** Reads a field of the dialog's form. */
export type Field = (name: string) => string;

interface Props {
  /** On the button, and on the one that confirms. */
  readonly label: string;
  readonly question: string;
  readonly perform: (field: Field) => Promise<void>;
  readonly children: ComponentChildren;
}

const Asking = createContext<(action: Props) => void>(() => undefined);

/** Holds the open dialog, so that it and its error stay when its button goes. */
export function Dialogs({ children }: { readonly children: ComponentChildren }): VNode {
  const [asked, ask] = useState<Props>();
  return (
    <Asking.Provider value={ask}>
      {children}
      {asked && <Dialog {...asked} onClose={() => ask(undefined)} />}
    </Asking.Provider>
  );
}

/** A button that asks before it changes anything. A reader has none. */
export function Action(props: Props): VNode | null {
  const ask = useContext(Asking);
  return mayWrite(useSession().caller) ? <button onClick={() => ask(props)}>{props.label}</button> : null;
}

function Dialog({ label, question, perform, children, onClose }: Props & { readonly onClose: () => void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [isBusy, setBusy] = useState(false);
  const [failure, setFailure] = useState<string>();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function submit(form: FormData): Promise<void> {
    setBusy(true);
    try {
      await perform((name) => {
        const value = form.get(name);
        return typeof value === 'string' ? value.trim() : '';
      });
      dialog.current?.close();
    } catch (error) {
      setFailure(messageOf(error));
    }
    setBusy(false);
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby={titleId}
      onClose={onClose}
      onCancel={(event) => isBusy && event.preventDefault()}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!isBusy) void submit(new FormData(event.currentTarget));
        }}
      >
        <h2 id={titleId}>{question}</h2>
        {children}
        {failure !== undefined && (
          <Notice look="bad" title="That failed.">
            {sentence(failure)}
          </Notice>
        )}
        <div class="tools">
          <button type="button" disabled={isBusy} onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button class="primary" aria-busy={isBusy}>
            {label}
          </button>
        </div>
      </form>
    </dialog>
  );
}

export const ReasonField = (): VNode => (
  <label>
    Reason
    <input name="reason" maxLength={1024} autocomplete="off" placeholder="For whoever sees it next" />
  </label>
);

const LENGTHS = { '15m': '15 minutes', '1h': '1 hour', '4h': '4 hours', '24h': '1 day', never: 'Until it is ended' };

export const LengthField = (): VNode => (
  <label>
    Lasts
    <select name="length">
      {Object.entries(LENGTHS).map(([length, words]) => (
        <option key={length} value={length} selected={length === '1h'}>
          {words}
        </option>
      ))}
    </select>
  </label>
);

/** The end that a `LengthField` gives. */
export const untilIn = (field: Field, start = now()): string | undefined =>
  field('length') === 'never' ? undefined : formatTime(start + parseDuration(field('length')));
