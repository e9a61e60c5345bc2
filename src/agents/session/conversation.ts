import * as z from 'zod';

/** Text, or a list of parts. A part that is no text, such as an image, is only named. */
export const textContent = z
  .union([
    z.string(),
    z
      .array(z.object({ type: z.string(), text: z.string().optional() }))
      .transform((parts) => parts.map(({ type, text }) => text ?? `(${type})`).join('\n')),
  ])
  .catch('');

const shellCall = z.union([
  z.object({ command: z.string() }).transform(({ command }) => command),
  z.object({ cmd: z.string() }).transform(({ cmd }) => cmd),
]);

/** A command as it was typed, and any other tool's arguments as JSON. */
export function describeArguments(input: unknown): string {
  return shellCall.safeParse(input).data ?? JSON.stringify(input);
}
