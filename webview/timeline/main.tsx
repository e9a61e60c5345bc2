import './timeline.css';
import { createRoot } from 'react-dom/client';
import type { TimelineMessage, TimelineView } from '../../src/protocol/timeline-messages';
import { TimelinePage } from './timeline-page';

declare function acquireVsCodeApi(): { postMessage(message: TimelineMessage): void };

const vscode = acquireVsCodeApi();
const container = document.getElementById('root');
const root = container && createRoot(container);

function open(task: string): void {
  vscode.postMessage({ type: 'open', task });
}

addEventListener('message', (event: MessageEvent<TimelineView>) => {
  if (event.origin === origin) root?.render(<TimelinePage view={event.data} onOpen={open} />);
});
vscode.postMessage({ type: 'ready' });
