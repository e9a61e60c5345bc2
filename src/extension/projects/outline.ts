export interface OutlinedTask {
  id: string;
  title: string;
}

/** As much of a workflow file as lists and pickers show. */
export interface Outline {
  tasks: OutlinedTask[];
  errors: number;
}

export async function readOutline(file: string | null): Promise<Outline> {
  if (!file) return { tasks: [], errors: 0 };
  const { loadWorkflow } = await import('../../project/load');
  try {
    const { workflow, diagnostics } = await loadWorkflow(file, null);
    const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
    return { tasks: workflow?.tasks.map(({ id, title }) => ({ id, title })) ?? [], errors };
  } catch {
    // Running it, or opening it, says why it cannot be read.
    return { tasks: [], errors: 1 };
  }
}
