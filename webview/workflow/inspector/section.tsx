import type { ReactNode } from 'react';
import { Icon } from '../../controls/icon';
import { useRemembered } from '../../host';

interface SectionProps {
  title: string;
  /** Whether it starts folded. What the person chooses holds for every task. */
  folded?: boolean;
  children: ReactNode;
}

export function Section({ title, folded = false, children }: SectionProps): ReactNode {
  const [open, setOpen] = useRemembered(`section ${title}`, !folded);
  return (
    <section className="section" aria-label={title}>
      <button className="section-header" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        {title}
      </button>
      {open && <div className="rows">{children}</div>}
    </section>
  );
}
