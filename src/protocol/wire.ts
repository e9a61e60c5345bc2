import { createConnection, type Socket } from 'node:net';
import {
  createMessageConnection,
  ResponseError,
  SocketMessageReader,
  SocketMessageWriter,
  type MessageConnection,
} from 'vscode-jsonrpc/node';
import { Problem } from '../common/problem';

const PROBLEM_ERROR_CODE = 1;

export type ProblemData = Pick<Problem, 'code' | 'message' | 'remedy' | 'kind'>;

/** What a new runner tells the process that started it. Ready may mean that another one is. */
export type StartReport = { ready: true } | { problem: ProblemData };

/** Null when nothing listens there. */
export function openSocket(path: string): Promise<Socket | null> {
  return new Promise((resolve) => {
    const socket = createConnection(path, () => resolve(socket));
    socket.on('error', () => resolve(null));
  });
}

export function speakOver(socket: Socket): MessageConnection {
  const reader = new SocketMessageReader(socket);
  // After a close in the middle of a message, this timer would keep the process alive for good.
  reader.partialMessageTimeout = 0;
  return createMessageConnection(reader, new SocketMessageWriter(socket));
}

export function problemData({ code, message, remedy, kind }: Problem): ProblemData {
  return { code, message, remedy, kind };
}

export function problemFrom({ code, message, remedy, kind }: ProblemData): Problem {
  return new Problem(code, message, remedy, kind);
}

export function encodeProblem(problem: Problem): ResponseError<ProblemData> {
  return new ResponseError(PROBLEM_ERROR_CODE, problem.message, problemData(problem));
}

export function decodeProblem(error: unknown): Problem | null {
  return error instanceof ResponseError && error.code === PROBLEM_ERROR_CODE
    ? problemFrom(error.data as ProblemData)
    : null;
}
