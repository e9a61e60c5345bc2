import { useEffect, type ReactNode } from 'react';
import type { Diagnostic } from '../../src/workflow/model';
import { Icon, IconButton } from '../controls/icon';
import { Button } from '../controls/toolkit';
import { showText } from './commands';

export function BrokenTextBanner({ diagnostics }: { diagnostics: Diagnostic[] }): ReactNode {
  const error = diagnostics.find(({ severity }) => severity === 'error');
  if (!error) return null;
  return (
    <div className="banner" role="alert">
      <Icon name="error" />
      <p title={error.message}>
        Read-only until line {error.line} is mended. {error.message}
      </p>
      <Button secondary onClick={() => showText(error)}>
        Go to Error
      </Button>
    </div>
  );
}

const REFUSAL_MS = 10_000;

export function Refusal({ why, onDismiss }: { why: string; onDismiss: () => void }): ReactNode {
  useEffect(() => {
    const timer = setTimeout(onDismiss, REFUSAL_MS);
    return () => clearTimeout(timer);
  }, [why]);
  return (
    <p className="notice floating" role="alert">
      <Icon name="error" /> {why}
      <IconButton icon="close" label="Dismiss" onClick={onDismiss} />
    </p>
  );
}

export function Welcome({ onAdd, children }: { onAdd: () => void; children: string }): ReactNode {
  return (
    <div className="placeholder welcome">
      <Icon name="type-hierarchy-sub" />
      <h2>No tasks yet</h2>
      <p>{children} Double-click anywhere to add one, and drag from it to add the next.</p>
      <Button onClick={onAdd}>Add the First Task</Button>
    </div>
  );
}
