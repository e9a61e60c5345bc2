// Reads a call from a file, and puts the answer in its place. It ends only once nothing is left open.
import { readFileSync, writeFileSync } from 'node:fs';
import * as scenes from './scenes';

const file = process.argv[2]!;
const { name, args } = JSON.parse(readFileSync(file, 'utf8'));
const scene = Reflect.get(scenes, name) as (...args: unknown[]) => unknown;
void Promise.resolve(scene(...args)).then((answer) => writeFileSync(file, JSON.stringify(answer)));
