import * as z from 'zod';
import type { Halt } from '../adapter';
import { parseJson } from '../session/json-lines';
import { API_REMEDIES } from '../session/remedies';

export const LOGIN_REMEDY = 'Log in with "codex login".';

export interface TurnError {
  message: string;
  /** Codex's name for the kind of error. */
  type: string | null;
  status: number | null;
}

const MINUTE_MS = 60_000;

/** Codex passes on the body of an HTTP 400 as it came. */
const errorBody = z.union([
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
  z.object({ detail: z.string() }).transform(({ detail }) => detail),
]);

/** `resetsAt` is the latest reset of a limit that the service has called used up, if any. */
export function haltOf(error: TurnError, at: number, resetsAt: number | null): Halt {
  const { type, status } = error;
  const message = parseJson(error.message, errorBody) ?? error.message;
  // An empty account is reported as a limit too, but waiting does not fill it.
  const unpaid = /billing details|out of credits/i.test(message);
  if (
    !unpaid &&
    (type === 'usage_limit_exceeded' || type === 'rate_limit_exceeded' || status === 429)
  ) {
    const exact = resetsAt !== null && resetsAt > at ? resetsAt : null;
    return { kind: 'limited', resumeAt: exact ?? statedReset(message, at), message };
  }
  const cause = `Codex reported: ${message}\n`;
  if (type === 'unauthorized' || status === 401) {
    return { kind: 'failed', reason: 'auth', message: cause + LOGIN_REMEDY };
  }
  const remedy = unpaid ? API_REMEDIES.credit : remedyFor(error);
  return { kind: 'failed', reason: 'api', message: cause + remedy };
}

function remedyFor({ message, type, status }: TurnError): string {
  if (type === 'context_window_exceeded') return API_REMEDIES.request;
  const unknownModel = /model_not_found|model.{0,200}(not exist|not supported)/i.test(message);
  return status === 404 || unknownModel ? API_REMEDIES.model : API_REMEDIES.service;
}

/** The end of the minute in "Try again at 6:44 PM" or "at Dec 28th, 2026 5:44 PM", in local time. */
function statedReset(message: string, at: number): number | null {
  const stated = /again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)/.exec(message);
  if (!stated) return null;
  const [, day, year = '', time = ''] = stated;
  const minute = Date.parse(`${day ? day + year : new Date(at).toDateString()} ${time}`);
  return Number.isNaN(minute) ? null : minute + MINUTE_MS;
}
