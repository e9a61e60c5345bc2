/** Random workflows with a comment wherever one can stand. Each comment has a number of its own. */
import fc from 'fast-check';

export interface CommentedFile {
  text: string;
  format: 'yaml' | 'json';
  /** The id of the task that each comment is about, or null, by number. */
  owners: (string | null)[];
}

const HEADERS = ['|', '|-', '|+', '>', '>-', '>+', '|2', '>2-'];

function write(dice: number[]): CommentedFile {
  let thrown = 0;
  const roll = (sides: number) => dice[thrown++ % dice.length]! % sides;
  const pick = <T>(...choices: T[]) => choices[roll(choices.length)]!;
  const maybe = (lines: () => string[]) => (roll(2) ? lines() : []);
  const indent = (lines: string[], pad = '  ') => lines.map((line) => line && pad + line);

  const syntax = pick('indented', 'indented', 'indented', 'braces', 'json');
  const json = syntax === 'json';
  const owners: (string | null)[] = [];
  let owner: string | null = null;
  const comment = () => {
    const note = `note${owners.push(owner) - 1}.`;
    return json ? pick(`// ${note}`, `/* ${note} */`) : `# ${note}`;
  };
  const trailing = () => (roll(2) ? ` ${comment()}` : '');
  const above = () => maybe(() => [comment(), ...maybe(() => [comment()])]);
  const empty = () => (roll(4) === 1 ? [''] : []);
  const word = (text: string) => (json ? `"${text}"` : text);

  /** A member's lines, without a comment on the last. */
  type Member = () => string[];
  const inBrackets = (open: string, members: Member[], close: string) => [
    open + trailing(),
    ...members.flatMap((member, index) => {
      const lines = [...empty(), ...above(), ...member()];
      const comma = index < members.length - 1 || roll(2) ? ',' : '';
      return indent([...lines.slice(0, -1), lines.at(-1)! + comma + trailing()]);
    }),
    close,
  ];
  const ended = (lines: string[]) => [
    ...lines.slice(0, -1),
    lines.at(-1)! + trailing(),
    ...(roll(4) === 1 ? [`    ${comment()}`] : []),
  ];
  const end = syntax === 'indented' ? ended : (lines: string[]) => lines;

  const scalar = (key: string, value: string) => () => end([`${word(key)}: ${word(value)}`]);
  const block = (lead: string) => [
    `${lead} ${pick(...HEADERS)}${trailing()}`,
    ...indent(['One line', 'and another.', ...maybe(() => ['', '  indented', '# text'])]),
    ...empty(),
  ];
  const prose = (key: string) => () => {
    if (syntax !== 'indented') return scalar(key, 'Do it')();
    return pick(
      () => block(`${key}:`),
      () => block(`${key}:`),
      () => ended([`${key}:${trailing()}`, '  On two', '  lines']),
      () => ended([`${key}: "On two`, '  lines"']),
      scalar(key, 'Do it'),
    )();
  };
  const list = (key: string, items: string[]) => () => {
    const lead = `${word(key)}: [`;
    const item = (text: string) => (key === 'check' && roll(2) ? block('-') : ended([`- ${text}`]));
    const forms = [
      () => end([`${lead}${items.map(word).join(', ')}]`]),
      () =>
        end([
          `${lead}${word(items[0]!)}, ${comment()}`,
          `  ${items.slice(1).map(word).join(', ')}]`,
        ]),
      () =>
        end(
          inBrackets(
            lead,
            items.map((text) => () => [word(text)]),
            '  ]',
          ),
        ),
    ];
    const dashed = () => [
      `${key}:${trailing()}`,
      ...indent(
        items.flatMap((text) => [...empty(), ...above(), ...item(text)]),
        pick('  ', ''),
      ),
    ];
    return pick(...forms, ...(syntax === 'indented' ? [dashed, dashed] : []))();
  };
  const lined = (members: Member[]) =>
    members.flatMap((each) => [...empty(), ...above(), ...each()]);
  const group = (key: string, members: Member[]) => () =>
    syntax === 'indented'
      ? [`${key}:${trailing()}`, ...indent(lined(members))]
      : inBrackets(`${word(key)}: {`, members, '}');
  const some = (...members: Member[]) => members.filter(() => roll(2));

  const ids = ['a', 'b', 'c', 'd'].slice(0, 2 + roll(3));
  const tasks = () =>
    ids.flatMap((id, index) => {
      const heading = roll(4) === 1 ? ['', comment(), ''] : empty();
      owner = id;
      const [first, ...others] = [
        ...some(scalar('title', 'A title')),
        scalar('id', id),
        ...(index > 0 ? [list('needs', ids.slice(roll(index), index))] : []),
        ...some(
          list('check', ['npm test', 'make']),
          group('env', [scalar('A', 'one'), prose('PORT')]),
        ),
        prose('prompt'),
        ...some(scalar('agent', 'codex')),
      ];
      const lines = above();
      if (syntax === 'indented') {
        const [head, ...rest] = [...first(), ...lined(others)];
        lines.push(`- ${head}`, ...indent(rest));
      } else lines.push(...inBrackets('{', [first, ...others], `},${trailing()}`));
      owner = null;
      return [...heading, ...lines];
    });
  const fields = [
    ...some(prose('description'), group('defaults', [scalar('agent', 'claude')])),
    syntax === 'indented'
      ? () => [`tasks:${trailing()}`, ...indent(tasks(), pick('  ', ''))]
      : () => [`${word('tasks')}: [${trailing()}`, ...indent(tasks()), ']'],
    ...some(list('finalCheck', ['npm test', 'make'])),
  ];
  const lines = [
    ...(syntax === 'indented' ? lined(fields) : inBrackets('{', fields, '}')),
    ...above(),
    '',
  ];
  return { text: lines.join(pick('\n', '\n', '\r\n')), format: json ? 'json' : 'yaml', owners };
}

export const commentedFile = fc
  .noBias(fc.array(fc.nat(119), { minLength: 300, maxLength: 300 }))
  .map(write);
