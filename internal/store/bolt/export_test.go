package bolt

// CheckpointAfter sets the length at which the log is full. It is called while no commit is under way.
func (s *Store) CheckpointAfter(bytes int64) { s.log.full = bytes }
