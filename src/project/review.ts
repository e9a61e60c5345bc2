export {
  branchFromSnapshot,
  conflictSides,
  describeSnapshots,
  listRemotes,
  readBlob,
} from '../git/inspect';
