export { findRepository, isTaskWorktree, type Repository } from '../git/repository';
