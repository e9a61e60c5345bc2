// The only module that knows the toolkit, which is no longer maintained and may have to be replaced.
import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeCheckbox,
  vsCodeDropdown,
  vsCodeOption,
  vsCodeTextArea,
  vsCodeTextField,
  type TextField as TextFieldElement,
} from '@vscode/webview-ui-toolkit';
import {
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  type CSSProperties,
  type HTMLAttributes,
  type ReactNode,
  type Ref,
  type SyntheticEvent,
} from 'react';
import { Icon } from './icon';

provideVSCodeDesignSystem().register(
  vsCodeButton(),
  vsCodeCheckbox(),
  vsCodeDropdown(),
  vsCodeOption(),
  vsCodeTextArea(),
  vsCodeTextField(),
);

type Custom<Own> = HTMLAttributes<HTMLElement> &
  Own & { key?: string; ref?: Ref<TextFieldElement> };
type TextAttributes = { value: string; placeholder?: string | undefined };

declare module 'react' {
  // eslint-disable-next-line @typescript-eslint/no-namespace -- JSX has no other way to learn of elements.
  namespace JSX {
    interface IntrinsicElements {
      'vscode-button': Custom<{ appearance: string; disabled: boolean }>;
      'vscode-checkbox': Custom<{ checked: boolean }>;
      'vscode-dropdown': Custom<{ value: string }>;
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
}

export function TextField({
  ref,
  label,
  rows,
  autoFocus,
  onChange,
  ...text
}: TextFieldProps): ReactNode {
  const element = useRef<TextFieldElement>(null);
  useImperativeHandle<HTMLElement | null, HTMLElement | null>(ref, () => element.current, []);
  useLayoutEffect(() => {
    if (!autoFocus) return;
    element.current?.focus({ preventScroll: true });
    element.current?.control.select();
  }, [autoFocus]);

  const shared = {
    ...text,
    ref: element,
    onInput: (event: SyntheticEvent) => onChange(valueOf(event)),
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

export function Dropdown({
  label,
  value,
  options,
  onChange,
}: ControlProps<string> & { options: Option[] }): ReactNode {
  return (
    <vscode-dropdown
      // It loses its place when its options change, so it is made anew.
      key={JSON.stringify(options)}
      aria-label={label}
      value={value}
      onChange={(event) => valueOf(event) !== value && onChange(valueOf(event))}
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
