import { arrange, type Shape } from './arrange';

addEventListener('message', (event: MessageEvent<Shape>) => postMessage(arrange(event.data)));
