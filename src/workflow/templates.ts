/** What `plait init` writes. It runs as it is in any repository, and only adds notes. */
export const EXAMPLE = `# Each task runs in a fresh session, in its own git worktree.
# A task sees your last commit plus the results of the tasks it depends on, and nothing else.
description: Write a newcomer's guide to this repository.
defaults:
  agent: claude
  mode: acceptEdits
tasks:
  - id: layout
    title: Describe the layout
    prompt: |
      Look through this repository, and describe its main folders and how they fit together
      in docs/guide/layout.md. Keep it under a page. Change no other file.
    outputs: [docs/guide/layout.md]

  - id: commands
    title: List the commands
    prompt: |
      Find out from this repository's files how it is built, run and tested, without running
      anything. Write the commands to docs/guide/commands.md. Change no other file.
    outputs: [docs/guide/commands.md]

  - id: welcome
    title: Write the front page
    dependencies: [layout, commands]
    prompt: |
      Read docs/guide/layout.md and docs/guide/commands.md. Write docs/guide/README.md: a short
      welcome for a new contributor that links to both. Change no other file.
    outputs: [docs/guide/README.md]
`;
