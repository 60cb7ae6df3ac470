import { messageOf } from '@muster/contracts/core';
import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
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

/** A button that asks before it changes anything. */
export function Action(props: Props): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button onClick={() => setOpen(true)}>{props.label}</button>
      {isOpen && <Dialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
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
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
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
          <button type="button" onClick={() => dialog.current?.close()}>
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
