import fc from 'fast-check';

export const SEED = Number(process.env.PLAIT_TEST_SEED ?? 20_270_101);

const PIECES = [...'"\\ \t\n\r%^&|<>()!\'a/é日'.split(''), '😀', '\\\\', '""', '%PATH%'];

/** Lists of arguments, made of all that means something to Windows. */
export const awkwardArguments = fc.array(
  fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 8 }),
  { maxLength: 6 },
);

export const KNOWN_ARGUMENTS = [
  '"Save" should say "Done"',
  '',
  'C:\\a b\\',
  'one\ntwo',
  'a\\\\"b',
  '50% of %PATH%',
  '"',
];
