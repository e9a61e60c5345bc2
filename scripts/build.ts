import { build } from './tools/bundles';

void build();
