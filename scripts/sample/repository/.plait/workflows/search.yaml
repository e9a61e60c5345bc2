description: Add a search to the recipes. The model is scripted unless you started with --live.
defaults: { agent: claude, mode: acceptEdits }
finalCheck: node --test
tasks:
  - id: design
    title: Design the search
    prompt: >-
      Design a function that searches recipes.json by ingredient, and a command line for it.
      Write only the design, briefly, to docs/search.md. Use Node with no packages.
    outputs: [docs/search.md]
  - id: library
    title: Write the library
    dependencies: [design]
    prompt: >-
      Implement the function that docs/search.md describes in search.mjs.
      Test it in search.test.mjs, and run `node --test`.
    outputs: [search.mjs]
  - id: cli
    title: Write the command line
    dependencies: [design]
    prompt: >-
      Implement the command line that docs/search.md describes in cli.mjs.
      Someone else is writing the function that it imports, so do not run it.
    outputs: [cli.mjs]
  - id: guide
    title: Write the guide
    dependencies: [library, cli]
    prompt: Explain to a cook how to use cli.mjs, with one example, in docs/guide.md.
    outputs: [docs/guide.md]
