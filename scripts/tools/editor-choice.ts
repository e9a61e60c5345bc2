type EditorSource = 'download' | 'code-server';

/** Where `npm start` tries to get an editor, in order, if no desktop VS Code is installed. */
export function editorSourcesOn(platform: NodeJS.Platform, canServe: boolean): EditorSource[] {
  // Code-server has no build for Windows.
  if (platform === 'win32') return ['download'];
  // Only Linux is likely to have no screen.
  return platform === 'linux' && canServe ? ['code-server'] : ['download', 'code-server'];
}
