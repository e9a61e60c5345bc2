import './timeline.css';
import type { TimelineMessage, TimelineView } from '../../src/protocol/timeline-messages';
import { startViewPage } from '../view-page';
import { TimelinePage } from './timeline-page';

startViewPage<TimelineView, TimelineMessage>(({ view, post }) => (
  <TimelinePage view={view} onOpen={(task) => post({ type: 'open', task })} />
));
