/** The whole id of a git object, in either of git's hashes. */
export const OBJECT_ID = /^[0-9a-f]{40,64}$/;
