import { useEffect, useReducer, type ReactNode } from 'react';
import { elapsedWords } from '../../src/common/elapsed-words';
import type { TaskProgress } from '../../src/protocol/graph-messages';
import { Icon } from '../controls/icon';
import { STATE_LOOKS } from './cards';

export function StateIcon({
  progress,
  outdated,
}: {
  progress: TaskProgress;
  outdated: boolean;
}): ReactNode {
  const { icon } = STATE_LOOKS[progress.state];
  return <Icon name={outdated ? 'history' : icon} spin={progress.state === 'running'} />;
}

/** The time at work, which ticks by itself so that nothing else need be drawn again. */
export function Elapsed({ progress }: { progress: TaskProgress }): ReactNode {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  const working = progress.workingSince !== null;
  useEffect(() => {
    if (!working) return;
    const timer = setInterval(tick, 1000);
    return () => clearInterval(timer);
  }, [working]);
  const words = elapsedWords(progress);
  return words && <span className="elapsed">{words}</span>;
}
