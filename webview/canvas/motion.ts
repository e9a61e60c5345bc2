/** How long a movement takes; 0 for those who have asked VS Code for less motion. */
export function motionMs(): number {
  return document.body.classList.contains('vscode-reduce-motion') ? 0 : 180;
}
