import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { installGh } from '../../scripts/tools/test-programs';
import type { Project } from './project';

/** The one name for which gh speaks plain HTTP. */
const HOST = 'github.localhost';

interface PullRequest {
  id: string;
  number: number;
  url: string;
  state: 'OPEN' | 'CLOSED' | 'MERGED';
  title: string;
  body: string;
  baseRefName: string;
  headRefName: string;
  isCrossRepository: boolean;
  headRepositoryOwner: { login: string };
}

interface Query {
  query: string;
  variables: { headBranch?: string; pr_number?: number; input?: Record<string, string> };
}

/**
 * Gives the project the real gh, and the repository acme/shop on a server on 127.0.0.1. That server
 * is gh's proxy for every address and passes nothing on, so gh reaches no other host.
 */
export async function useGitHub(project: Pick<Project, 'root' | 'env'>) {
  const pullRequests: PullRequest[] = [];
  const unexpected: string[] = [];

  const add = (head: string, fields: Partial<PullRequest> = {}) => {
    const number = pullRequests.length + 1;
    const [headRefName = '', login = 'acme'] = head.split(':').reverse();
    pullRequests.push({
      id: `PR_${number}`,
      number,
      url: `http://${HOST}/acme/shop/pull/${number}`,
      state: 'OPEN',
      title: '',
      body: '',
      baseRefName: 'main',
      headRefName,
      isCrossRepository: login !== 'acme',
      headRepositoryOwner: { login },
      ...fields,
    });
    return pullRequests.at(-1)!;
  };

  const answer = ({ query, variables: { headBranch, pr_number, input = {} } }: Query) => {
    const name = /^\s*(?:query|mutation) (\w+)/m.exec(query)?.[1] ?? query;
    const { headRefName = '', pullRequestId, title, body, baseRefName } = input;
    const fields = JSON.parse(JSON.stringify({ title, body, baseRefName })) as Partial<PullRequest>;
    const onBranch = pullRequests.filter((it) => it.headRefName === headBranch);
    switch (name) {
      case 'RepositoryInfo': {
        const names = { name: 'shop', owner: { login: 'acme' } };
        return { repository: { id: 'R', ...names, defaultBranchRef: { name: 'main' } } };
      }
      case 'PullRequestList':
        return { repository: { pullRequests: { totalCount: onBranch.length, nodes: onBranch } } };
      case 'PullRequestForBranch': {
        const nodes = pullRequests.filter(({ state }) => state === 'OPEN');
        return { repository: { pullRequests: { nodes } } };
      }
      case 'PullRequestByNumber':
        return { repository: { pullRequest: pullRequests[pr_number! - 1] } };
      case 'PullRequestProjectItems':
        return { repository: { pullRequest: { projectItems: { nodes: [] } } } };
      case 'PullRequestCreate':
        return { createPullRequest: { pullRequest: add(headRefName, fields) } };
      case 'PullRequestUpdate':
        Object.assign(
          pullRequests.find(({ id }) => id === pullRequestId)!,
          fields,
        );
        return { updatePullRequest: { __typename: 'UpdatePullRequestPayload' } };
      default:
        // Older versions ask which fields the server has.
        if (!query.includes('__type')) unexpected.push(name);
        return {};
    }
  };

  const server = createServer((request, response) => {
    if (request.url !== `http://api.${HOST}/graphql`) {
      unexpected.push(request.url!);
      response.writeHead(404).end();
      return;
    }
    if (!request.headers.authorization) {
      response.writeHead(401).end();
      return;
    }
    void json(request).then((query) => {
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ data: answer(query as Query) }));
    });
  });
  server.on('connect', ({ url }, socket) => {
    unexpected.push(url!);
    socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    expect(unexpected).toEqual([]);
  });

  const bin = join(project.root, 'gh-bin');
  mkdirSync(bin);
  symlinkSync(await installGh(), join(bin, 'gh'));
  const proxy = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  Object.assign(project.env, {
    PATH: `${bin}:${project.env.PATH}`,
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
    GH_HOST: HOST,
    GH_REPO: `${HOST}/acme/shop`,
    GH_TOKEN: 'dummy',
    GH_NO_UPDATE_NOTIFIER: '1',
    GH_NO_EXTENSION_UPDATE_NOTIFIER: '1',
    GH_TELEMETRY: 'false',
    DO_NOT_TRACK: '1',
  });
  return { pullRequests, add };
}
