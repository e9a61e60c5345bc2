import './candidates.css';
import { startViewPage } from '../view-page';
import { CandidatesPage } from './candidates-page';

startViewPage(CandidatesPage);
