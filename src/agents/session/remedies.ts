/** What to do about an error from any agent's service, by what was at fault. */
export const API_REMEDIES = {
  model: "Correct the task's model, then run it again.",
  credit: "Check the account's credit, then run the task again.",
  request: 'Revise the task, or redo it in a fresh session.',
  service: 'Check the connection and the service, then run the task again.',
};
