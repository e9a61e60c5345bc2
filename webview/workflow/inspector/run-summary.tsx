import type { ReactNode } from 'react';
import type { GraphSetup, TaskProgress } from '../../../src/protocol/graph-messages';
import { Button } from '../../controls/toolkit';
import { STATE_LOOKS } from '../cards';
import { CommandButton, mainCommandOf, runCommand } from '../commands';
import { Elapsed, StateIcon } from '../standing';

/** How the task stands in the current run, with every command that applies to it. */
export function RunSummary({
  setup,
  progress,
  outdated,
}: {
  setup: GraphSetup;
  progress: TaskProgress;
  outdated: string | undefined;
}): ReactNode {
  const { id, state, words, message, lastMessage, commands } = progress;
  const wanted = [mainCommandOf(id, progress), state === 'review' && 'accept'];
  const leading = wanted.flatMap((name) => commands.find((command) => command === name) ?? []);
  return (
    <section
      className="run-summary"
      aria-label="In this run"
      data-tone={outdated === undefined ? STATE_LOOKS[state].tone : 'muted'}
    >
      <div className="run-standing">
        <span className="toned">
          <StateIcon progress={progress} outdated={outdated !== undefined} />
        </span>
        <span className="run-words">
          {outdated === undefined ? words : `outdated: ${outdated}`}
        </span>
        <Elapsed progress={progress} />
      </div>
      {message && (
        <p className="run-message" dir="auto">
          {message}
        </p>
      )}
      {lastMessage && (
        <blockquote
          className="run-message"
          dir="auto"
          title="The agent's last message"
          tabIndex={0}
        >
          {lastMessage}
        </blockquote>
      )}
      <div className="run-actions">
        {leading.map((command, index) => (
          <Button
            key={command}
            secondary={index > 0 || state === 'accepted'}
            onClick={() => runCommand(command, id)}
          >
            {setup.commands[command]?.title}
          </Button>
        ))}
        {commands
          .filter((command) => !leading.includes(command))
          .map((command) => (
            <CommandButton key={command} setup={setup} command={command} task={id} />
          ))}
      </div>
    </section>
  );
}
