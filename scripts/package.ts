import { build } from './tools/bundles';
import { writeVsix } from './tools/vsix';

void build().then(() => writeVsix());
