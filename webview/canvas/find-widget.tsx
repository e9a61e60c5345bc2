import type { ReactNode, Ref } from 'react';
import { IconButton } from '../controls/icon';
import { consume } from '../controls/keys';
import { TextField } from '../controls/toolkit';

interface FindWidgetProps {
  ref: Ref<HTMLElement>;
  query: string;
  matches: string[];
  current: string | undefined;
  onQuery: (query: string) => void;
  onGo: (id: string) => void;
  onClose: () => void;
}

export function FindWidget(props: FindWidgetProps): ReactNode {
  const { query, matches, current } = props;
  const index = current === undefined ? -1 : matches.indexOf(current);
  const step = (by: 1 | -1): void => {
    const next = matches.at((index < 0 && by < 0 ? -1 : index + by) % matches.length);
    if (next !== undefined) props.onGo(next);
  };
  const none = matches.length === 0;
  return (
    <div
      className="find-widget floating"
      role="search"
      onKeyDown={(event) => {
        if (event.nativeEvent.isComposing) return;
        const inField = !(event.target instanceof HTMLButtonElement);
        if (event.key === 'Escape') props.onClose();
        else if (event.key === 'Enter' && inField) step(event.shiftKey ? -1 : 1);
        else return;
        consume(event);
      }}
    >
      <TextField
        ref={props.ref}
        label="Find a task"
        placeholder="Find by id or title"
        value={query}
        onChange={props.onQuery}
        autoFocus
      />
      <span className="find-count" role="status" data-failed={(none && query !== '') || undefined}>
        {none ? 'No results' : `${index < 0 ? '?' : index + 1} of ${matches.length}`}
      </span>
      <IconButton
        icon="arrow-up"
        label="Previous Match"
        keys="Shift+Enter"
        disabled={none}
        onClick={() => step(-1)}
      />
      <IconButton
        icon="arrow-down"
        label="Next Match"
        keys="Enter"
        disabled={none}
        onClick={() => step(1)}
      />
      <IconButton icon="close" label="Close" keys="Escape" onClick={props.onClose} />
    </div>
  );
}
