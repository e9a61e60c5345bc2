export { findRepository, type Repository } from '../git/repository';
