import './candidates.css';
import { createRoot } from 'react-dom/client';
import type { CandidatesMessage, CandidatesView } from '../../src/protocol/candidates-messages';
import { CandidatesPage } from './candidates-page';

declare function acquireVsCodeApi(): { postMessage(message: CandidatesMessage): void };

const vscode = acquireVsCodeApi();
const post = (message: CandidatesMessage): void => vscode.postMessage(message);
const container = document.getElementById('root');
const root = container && createRoot(container);

addEventListener('message', (event: MessageEvent<CandidatesView>) => {
  if (event.origin === origin) root?.render(<CandidatesPage view={event.data} post={post} />);
});
post({ type: 'ready' });
