import '@vscode/codicons/dist/codicon.css';
import '@xyflow/react/base.css';
import './controls/controls.css';
import './canvas/canvas.css';
import './canvas/overlays.css';
import './workflow/editor.css';
import './workflow/task-card.css';
import './workflow/inspector/inspector.css';
import './board/board.css';
import { createRoot } from 'react-dom/client';
import { WorkflowPage } from './workflow/workflow-page';

const root = document.getElementById('root');
if (root) createRoot(root).render(<WorkflowPage />);
