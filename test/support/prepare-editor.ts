import { mkdir, rm } from 'node:fs/promises';
import { installChromium } from '../../scripts/tools/chromium';
import { installExtension } from '../../scripts/tools/code-server';
import { installCodeServer } from '../../scripts/tools/install-code-server';
import { installGh } from '../../scripts/tools/test-programs';
import { writeVsix } from '../../scripts/tools/vsix';
import { artifactsFolder, installedProfile, vsixUnderTest } from './artifacts';
import buildOnce from './build-once';

/** Runs once before the editor tests, so that no test's time limit has to cover a download. */
export default async function prepareEditor() {
  installChromium();
  await installGh();
  await Promise.all([
    installCodeServer(),
    buildOnce(),
    mkdir(artifactsFolder, { recursive: true }),
    rm(installedProfile, { recursive: true, force: true }),
  ]);
  await writeVsix(vsixUnderTest);
  await installExtension(vsixUnderTest, {
    profile: installedProfile,
    env: { HOME: installedProfile },
  });
}
