"""Source -> Dag. Importing this package loads nothing: the parent of the pool must stay clear of libcst."""
