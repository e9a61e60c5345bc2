import { useState } from 'react';

/**
 * What a text box shows. While the person types, that is exactly what they typed, whatever form the
 * file gives it. The file takes over again once it changes for another reason, such as an undo.
 */
export function useDraft(inFile: string, settled: boolean): [string, (text: string) => void] {
  const [draft, setDraft] = useState<{ text: string; filedAs?: string } | null>(null);
  if (draft && settled && draft.filedAs !== inFile) {
    setDraft(draft.filedAs === undefined ? { ...draft, filedAs: inFile } : null);
  }
  return [draft?.text ?? inFile, (text) => setDraft({ text })];
}
