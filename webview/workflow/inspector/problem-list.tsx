import type { ReactNode } from 'react';
import type { Diagnostic } from '../../../src/workflow/model';
import { Icon } from '../../controls/icon';

const MOST_PROBLEMS = 20;

interface ProblemListProps<Problem> {
  problems: Problem[];
  /** What a click does, for the tooltip. */
  action: string;
  onOpen: (problem: Problem) => void;
}

export function ProblemList<Problem extends Pick<Diagnostic, 'severity' | 'message'>>({
  problems,
  action,
  onOpen,
}: ProblemListProps<Problem>): ReactNode {
  if (problems.length === 0) return null;
  return (
    <ul className="problems" aria-label="Problems">
      {problems.slice(0, MOST_PROBLEMS).map((problem, index) => (
        <li key={index}>
          <button data-severity={problem.severity} title={action} onClick={() => onOpen(problem)}>
            <Icon name={problem.severity} label={problem.severity} />
            {problem.message}
          </button>
        </li>
      ))}
    </ul>
  );
}
