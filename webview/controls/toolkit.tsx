// The only module that knows the toolkit, which is no longer maintained and may have to be replaced.
import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeCheckbox,
  vsCodeDropdown,
  vsCodeOption,
  vsCodeTextArea,
  vsCodeTextField,
  type Dropdown as DropdownElement,
  type TextField as TextFieldElement,
} from '@vscode/webview-ui-toolkit';
import {
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
  type CSSProperties,
  type HTMLAttributes,
  type KeyboardEvent,
  type ReactNode,
  type Ref,
  type SyntheticEvent,
} from 'react';
import { Icon } from './icon';
import { chordOf, consume, HISTORY_KEYS } from './keys';
import { TextHistory } from './text-history';

provideVSCodeDesignSystem().register(
  vsCodeButton(),
  vsCodeCheckbox(),
  vsCodeDropdown(),
  vsCodeOption(),
  vsCodeTextArea(),
  vsCodeTextField(),
);

type Custom<Own, Element = TextFieldElement> = HTMLAttributes<HTMLElement> &
  Own & { key?: string; ref?: Ref<Element> };
type TextAttributes = { value: string; placeholder?: string | undefined };

declare module 'react' {
  // eslint-disable-next-line @typescript-eslint/no-namespace -- JSX has no other way to learn of elements.
  namespace JSX {
    interface IntrinsicElements {
      'vscode-button': Custom<{ appearance: string; disabled: boolean }>;
      'vscode-checkbox': Custom<{ checked: boolean }>;
      'vscode-dropdown': Custom<{ value: string }, DropdownElement>;
      'vscode-option': Custom<{ value: string }>;
      'vscode-text-area': Custom<TextAttributes & { rows: number; resize: string }>;
      'vscode-text-field': Custom<TextAttributes>;
    }
  }
}

interface ButtonProps {
  icon?: string;
  secondary?: boolean;
  disabled?: boolean;
  /** For screen readers and the tooltip, where the text alone says too little. */
  label?: string;
  onClick: () => void;
  children: ReactNode;
}

export function Button({
  icon,
  secondary,
  disabled = false,
  label,
  onClick,
  children,
}: ButtonProps): ReactNode {
  return (
    <vscode-button
      appearance={secondary ? 'secondary' : 'primary'}
      disabled={disabled}
      aria-label={label}
      title={label}
      onClick={disabled ? undefined : onClick}
    >
      {icon && (
        <span slot="start">
          <Icon name={icon} />
        </span>
      )}
      {children}
    </vscode-button>
  );
}

interface ControlProps<Value> {
  /** The accessible name. */
  label: string;
  value: Value;
  onChange: (value: Value) => void;
}

interface TextFieldProps extends ControlProps<string> {
  ref?: Ref<HTMLElement | null>;
  placeholder?: string;
  /** Makes it a text area of at least this many lines. */
  rows?: number;
  /** Takes the focus and selects the text when it appears. */
  autoFocus?: boolean;
  /** The document has just what the box shows, so undo is the document's. Else it is the box's. */
  inDocument?: boolean;
  /** A shortcut is on its way to VS Code, and may save or close the editor. */
  onShortcut?: () => void;
}

/** By `chordOf`: those with Ctrl that do something besides editing the text. */
const SHORTCUT = /^ctrl\+(shift\+|alt\+)*([^acvx ]|tab|pageup|pagedown|f\d+)$/;

export function TextField(props: TextFieldProps): ReactNode {
  const { ref, label, value, placeholder, rows, autoFocus, onChange } = props;
  const element = useRef<TextFieldElement>(null);
  const [history] = useState(() => new TextHistory(value));
  useImperativeHandle<HTMLElement | null, HTMLElement | null>(ref, () => element.current, []);
  useLayoutEffect(() => history.follow(value));
  useLayoutEffect(() => {
    // The toolkit would wait for the next frame, and a key before then would bring the old text back.
    const control = element.current?.control;
    if (control && control.value !== value) control.value = value;
  }, [value]);
  useLayoutEffect(() => {
    if (!autoFocus) return;
    element.current?.focus({ preventScroll: true });
    element.current?.control.select();
  }, [autoFocus]);

  // VS Code would answer these keys late, or in the document rather than in the box.
  const onKeyDown = (event: KeyboardEvent): void => {
    const control = element.current?.control;
    // Windows reports AltGr, which types a character, as Ctrl+Alt.
    if (!control || event.getModifierState('AltGraph')) return;
    const chord = chordOf(event);
    const step = HISTORY_KEYS[chord];
    if (chord === 'ctrl+a') {
      consume(event);
      control.select();
    } else if (step) {
      // An undo in the box is one more edit to the document, whose own undo would now revert it.
      if (props.inDocument && !history.canRedo) return;
      consume(event);
      const state = history.take(step);
      if (!state) return;
      control.value = state.text;
      control.setSelectionRange(state.caret, state.caret);
      onChange(state.text);
    } else if (SHORTCUT.test(chord)) props.onShortcut?.();
  };

  const shared = {
    ref: element,
    value,
    placeholder,
    onKeyDown,
    onInput(event: SyntheticEvent): void {
      const text = valueOf(event);
      const caret = element.current?.control.selectionEnd ?? text.length;
      history.record({ text, caret }, (event.nativeEvent as InputEvent).inputType);
      onChange(text);
    },
    children: label,
  };
  if (rows === undefined) return <vscode-text-field {...shared} />;
  return (
    <vscode-text-area
      {...shared}
      rows={rows}
      style={{ '--rows': rows } as CSSProperties}
      resize="vertical"
    />
  );
}

export function Checkbox({ label, value, onChange }: ControlProps<boolean>): ReactNode {
  return (
    <vscode-checkbox
      checked={value}
      onChange={(event) => {
        // It also reports the changes that React makes to it.
        const { checked } = event.target as HTMLInputElement;
        if (event.nativeEvent instanceof CustomEvent && checked !== value) onChange(checked);
      }}
    >
      {label}
    </vscode-checkbox>
  );
}

export interface Option {
  value: string;
  label: string;
  detail?: string;
}

/** By `chordOf`: those that move through the options. */
const BROWSING_KEY = /^(arrowup|arrowdown|home|end|(shift\+)?\S)$/;

/**
 * Only a click on an option, Enter, Space or Tab chooses it. The toolkit's `change` is of no use: it
 * also follows Escape, a loss of focus, and the letter of a shortcut such as Ctrl+S.
 */
export function Dropdown({
  label,
  value,
  options,
  onChange,
}: ControlProps<string> & { options: Option[] }): ReactNode {
  const element = useRef<DropdownElement>(null);
  const close = (chosen = value): void => {
    if (element.current) Object.assign(element.current, { open: false, value });
    if (chosen !== value) onChange(chosen);
  };
  const beforeKey = (event: KeyboardEvent): void => {
    const dropdown = element.current;
    const chord = chordOf(event);
    if (!dropdown) return;
    if (!dropdown.open) dropdown.open = BROWSING_KEY.test(chord);
    else if (event.key === 'Tab') close(dropdown.value);
    else if (['escape', 'enter', ' '].includes(chord)) {
      consume(event);
      close(chord === 'escape' ? value : dropdown.value);
    } else if (/^(ctrl|meta|alt)\+(\w+\+)*.$/.test(chord)) close();
  };
  const showValue = (): void => {
    if (!element.current?.open) close();
  };
  return (
    <vscode-dropdown
      // It loses its place when its options change, so it is made anew.
      key={JSON.stringify(options)}
      ref={element}
      aria-label={label}
      value={value}
      onKeyDownCapture={beforeKey}
      onKeyDown={showValue}
      onBlur={showValue}
      onClick={(event) =>
        (event.target as Element).matches('vscode-option') ? close(valueOf(event)) : showValue()
      }
    >
      {options.map((option) => (
        <vscode-option
          key={option.value}
          value={option.value}
          data-detail={option.detail}
          title={option.detail}
        >
          {option.label}
        </vscode-option>
      ))}
    </vscode-dropdown>
  );
}

function valueOf(event: SyntheticEvent): string {
  return (event.target as HTMLInputElement).value;
}
